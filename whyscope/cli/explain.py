"""`whyscope explain`: its flags. `batch.py` does the work."""

from typing import Annotated

import typer

from whyscope.cli import method_flags, terminal
from whyscope.cli.model_flags import DeviceFlag, ModelFlag, WholeFlag
from whyscope.loading.catalogue import DEFAULT_MODEL


def explain(
    context: typer.Context,
    pictures: Annotated[list[str], typer.Argument(metavar="INPUT", help="Pictures' files.")],
    method: Annotated[
        list[str],
        typer.Option(metavar="NAME", help="One of the methods listed below. Repeat it for several."),
    ],
    out: Annotated[str, typer.Option(metavar="DIR", help="The folder for the results.")],
    model: ModelFlag = DEFAULT_MODEL,
    target: Annotated[
        str | None, typer.Option(metavar="CLASS", help="A label or an index. Without it, the top class.")
    ] = None,
    versus: Annotated[
        str | None, typer.Option(metavar="CLASS", help="Explain why the target, and not this class.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same values.")] = 0,
    whole_picture: WholeFlag = False,
    device: DeviceFlag = None,
    batch_size: Annotated[
        int | None, typer.Option(metavar="N", help="Pictures in one pass. It changes only speed and memory.")
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Settle for a rough map after this long, for each."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Write a picture (.png), the values (.npy) and a result file (.whyscope) for each input and method."""
    from whyscope.cli.batch import Batch
    from whyscope.cli.outcomes import Failure

    batch = Batch.prepare(
        pictures,
        method_flags.share_out(context.meta[method_flags.GIVEN], method),
        source=model,
        whole_picture=whole_picture,
        device=device,
        out=out,
        target=target if versus is None else (target, versus),
        seed=seed,
        batch_size=batch_size,
        time_limit=time_limit,
    )
    results, errors = [], []
    try:
        for outcome in batch.outcomes():
            if isinstance(outcome, Failure):
                errors.append(outcome.to_json())
                terminal.complain(outcome.in_words())
                continue
            results.append(outcome.to_json())
            if not as_json:
                terminal.say(outcome.in_words())
                for caution in outcome.cautions():
                    terminal.note(caution)
    finally:  # after Ctrl-C too, what was written is reported
        if as_json:
            terminal.say_json({"results": results, "errors": errors})
    if errors:
        raise typer.Exit(terminal.BAD_INPUT)
