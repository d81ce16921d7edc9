"""The canvas's own routes. A stroke goes straight to its desk, since a page's rerun would take longer than
the model does."""

import hashlib
from importlib.resources import files

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from explainers.editing.history import TooLong
from explainers.errors import WhyscopeError
from whyscope.editing.desk import Message
from whyscope.jobs.desks import find_desk

MAX_BYTES = 8_000_000
_SCRIPTS = {
    file.name: file.read_bytes()
    for file in sorted(files("whyscope.ui").joinpath("editor").iterdir(), key=lambda file: file.name)
    if file.name.endswith(".js")
}
SCRIPTS_ROUTE = f"/editor-{hashlib.sha256(b''.join(_SCRIPTS.values())).hexdigest()[:12]}"
DESKS_ROUTE = "/editor-desks"


async def _script(request: Request) -> Response:
    if (source := _SCRIPTS.get(request.path_params["name"])) is None:
        return Response(status_code=404)
    kept = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(source, media_type="text/javascript", headers=kept)


async def _exchange(request: Request) -> Response:
    """400 tells the canvas to give its entries up. After any other failure it sends them again."""
    if (desk := find_desk(request.path_params["desk"])) is None:
        return _failure(410, "The server no longer has this edit open.")
    body = bytearray()
    try:
        async for piece in request.stream():
            body += piece
            if len(body) > MAX_BYTES:
                return _failure(400, f"The editor takes at most {MAX_BYTES // 1_000_000} MB at a time.")
        return JSONResponse(await run_in_threadpool(desk.exchange, Message.model_validate_json(body)))
    except ClientDisconnect:
        return _failure(408, "The message was cut short.")
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))[:80]
        return _failure(400, f"The server cannot read that operation, at {where or 'its start'}.")
    except WhyscopeError as error:
        return _failure(400 if isinstance(error, TooLong) else 503, str(error))


def _failure(status: int, message: str) -> Response:
    return JSONResponse({"problem": message}, status)


ROUTES = [
    Route(SCRIPTS_ROUTE + "/{name}", _script),
    Route(DESKS_ROUTE + "/{desk}", _exchange, methods=["POST"]),
]
