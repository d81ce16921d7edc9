"""Reads weights from safetensors and from PyTorch's and Lightning's checkpoints, and runs nothing in them."""

import json
import pickle
import re
import threading
import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from explainers.errors import WhyscopeError
from whyscope.loading.built import Undecided

MAX_BYTES = 20_000_000_000

T = TypeVar("T")
Weights = dict[str, Tensor]
Form = Literal["safetensors", "torch", "onnx"]

_USUAL_KEYS = ("state_dict", "model_state_dict", "model", "net", "network", "model_state", "weights")
_LABEL_KEYS = ("class_to_idx", "idx_to_class", "class_names", "classes", "labels", "id2label")
_SETTING_KEYS = {
    "architecture": ("arch", "architecture", "model_name"),
    "input_size": ("input_size", "img_size", "image_size"),
    "mean": ("mean",),
    "std": ("std",),
}
_COPY_AGAIN = "Copy it again from its source."
_OTHER_FILES = {
    b"version https://git-lfs": "a Git LFS pointer, not the weights. Run `git lfs pull`",
    b"\x89HDF": "a Keras or HDF5 file. Export the model to ONNX",
    b"<": "a web page, not the weights. Download the file itself",
    b"\x1f\x8b": "a compressed archive. Unpack it first",
}
_LOADING = threading.Lock()  # torch keeps its list of allowed types in a global


class OldFormat(WhyscopeError):
    """Newer versions of torch have no safe way to read it."""


class _Ignored:
    """Stands in for what training scripts save beside the weights, so that it is never built."""

    def __init__(self, *_: Any) -> None: ...

    def __setstate__(self, _: Any) -> None: ...


_STAND_INS: dict[str, Any] = {
    **dict.fromkeys(
        (
            "argparse.Namespace",
            "numpy.dtype",
            "numpy.ndarray",
            "datetime.datetime",
            "torch.torch_version.TorchVersion",
        ),
        _Ignored,
    ),
    **{
        f"numpy.{core}.multiarray.{name}": _Ignored
        for core in ("core", "_core")
        for name in ("scalar", "_reconstruct")
    },
    **{
        f"pathlib{inner}.{system}Path": _Ignored
        for inner in ("", "._local")
        for system in ("Posix", "Windows")
    },
    **{
        f"{package}.AttributeDict": OrderedDict
        for package in (
            "lightning.fabric.utilities.data",
            "lightning_fabric.utilities.data",
            "lightning.pytorch.utilities.parsing",
            "pytorch_lightning.utilities.parsing",
        )
    },
}


@dataclass(frozen=True)
class Checkpoint:
    weights: Weights
    key: str | None = None  # under which the file holds them
    others: tuple[str, ...] = ()  # the keys of further sets of weights
    labels: Any = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # card fields that a script saved beside them


def form_of(path: Path) -> Form:
    """By the first bytes, whatever the name's ending."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            start = file.read(32)
    except (OSError, ValueError) as error:
        raise WhyscopeError(
            f"Cannot read {path}: {getattr(error, 'strerror', error)}. Check the path."
        ) from error
    if not size:
        raise WhyscopeError(f"{path.name} is empty (0 bytes). {_COPY_AGAIN}")
    if size > MAX_BYTES:
        raise WhyscopeError(
            f"{path.name} is larger than the limit of {MAX_BYTES / 1e9:g} GB. Save the weights alone."
        )
    if start[4:9] == b"\0\0\0\0{":
        return "safetensors"
    if start.startswith((b"PK\3\4", b"\x80")):
        return "torch"
    if start.startswith(b"\x08"):
        return "onnx"
    for mark, what in _OTHER_FILES.items():
        if start.startswith(mark):
            raise WhyscopeError(f"{path.name} is {what}.")
    raise WhyscopeError(
        f"{path.name} is no model file, or it is damaged. Give a PyTorch or Lightning checkpoint, "
        "safetensors, ONNX, or a model card whose name ends in .toml."
    )


def read_checkpoint(path: Path, key: str | None = None) -> Checkpoint:
    form = form_of(path)
    if form == "onnx":
        raise WhyscopeError(f"{path.name} is an ONNX file, which is a whole model. Load it by itself.")
    contents = _read_safetensors(path) if form == "safetensors" else _read_torch(path)
    found = dict(_sets_of_weights(contents))
    if not found:
        raise WhyscopeError(
            f"{path.name} holds no weights. Save them with torch.save(model.state_dict(), path)."
        )
    usual = [name for name in ("", *_USUAL_KEYS) if name in found]
    chosen = key if key is not None else usual[0] if usual else next(iter(found)) if len(found) == 1 else None
    whole, _, part = (chosen or "").rpartition(".")
    if chosen not in found and whole in found and (inner := part_of(found[whole], part)):
        found[str(chosen)] = inner
    if chosen is None or chosen not in found:
        raise Undecided(
            f"{path.name} holds weights under {', '.join(repr(name[:40]) for name in list(found)[:8])}. "
            "Set weights_key to the one to explain.",
            "weights_key",
            list(found),
        )
    _require_plain(found[chosen], path.name)
    others = tuple(name for name in found if name != chosen)
    return Checkpoint(
        found[chosen],
        chosen or None,
        others,
        _beside(contents, _LABEL_KEYS, list | tuple | Mapping),
        _settings(contents),
    )


def part_of(weights: Mapping[str, T], name: str) -> dict[str, T]:
    return {key.removeprefix(f"{name}."): one for key, one in weights.items() if key.startswith(f"{name}.")}


def read_shards(index: Path) -> list[Path]:
    try:
        names = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
        if all(re.fullmatch(r"\w[\w.-]*", name) for name in names):
            return [index.with_name(name) for name in names]
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise WhyscopeError(f"{index.name} is damaged, or names files outside its folder. {_COPY_AGAIN}")


def _read_safetensors(path: Path) -> Weights:
    try:
        return safetensors.torch.load_file(path)
    except (OSError, ValueError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
        raise WhyscopeError(f"{path.name} is damaged or incomplete ({error}). {_COPY_AGAIN}") from error


def _read_torch(path: Path) -> Any:
    try:
        _inspect_archive(path)
        stand_ins: list[Any] = [(kind, name) for name, kind in _STAND_INS.items()]
        with _LOADING, torch.serialization.safe_globals(stand_ins), warnings.catch_warnings(action="ignore"):
            return torch.load(path, "cpu", weights_only=True)
    except WhyscopeError:
        raise
    except Exception as error:  # a damaged pickle fails in any way
        named = (
            re.search(r"GLOBAL ([\w.]+)", str(error)) if isinstance(error, pickle.UnpicklingError) else None
        )
        if isinstance(error, pickle.UnpicklingError) and "not in the zipfile format" in str(error):
            raise OldFormat(
                f"{path.name} is a plain pickle, as before PyTorch 1.6, and opening that could run any code. "
                f"If you trust the file, save it anew:\nweights = torch.load({path.name!r}, "
                "weights_only=False)\n"
                "torch.save(weights, 'weights.pt')"
            ) from None
        if named:
            raise _holds_objects(path, named[1]) from None
        if isinstance(error, pickle.UnpicklingError) and "Unsupported operand" in str(error):
            raise _holds_objects(path, "a pickle that torch.save does not write by default") from None
        raise WhyscopeError(
            f"{path.name} is damaged or incomplete, or is no PyTorch checkpoint ({type(error).__name__}). "
            f"{_COPY_AGAIN}"
        ) from None


def _inspect_archive(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    names = {member.filename.rpartition("/")[2] for member in members}
    if sum(member.file_size for member in members) > 4 * path.stat().st_size + 10**7:
        raise WhyscopeError(
            f"{path.name} unpacks to far more than its size, which no checkpoint does. {_COPY_AGAIN}"
        )
    if names & {"constants.pkl", "archive_format"}:
        loader = "torch.jit.load({!r})" if "constants.pkl" in names else "torch.export.load({!r}).module()"
        raise _whole_model(path, "a TorchScript or exported program", loader.format(path.name))
    if "data.pkl" not in names:
        raise WhyscopeError(
            f"{path.name} is a zip, but no PyTorch checkpoint. Unpack it, and give the model's file."
        )


def _holds_objects(path: Path, first: str) -> WhyscopeError:
    load = f"torch.load({path.name!r}, weights_only=False)"
    if _pickled_at_the_top(path, first):
        return _whole_model(path, f"a whole pickled model or another object ({first[:80]})", load)
    return WhyscopeError(
        f"{path.name} holds a Python object ({first[:80]}), and opening that could run any code. If you "
        "trust the file, save its weights alone, with your own key in place of 'state_dict':\n"
        f"weights = {load}['state_dict']\n"
        "torch.save(weights.state_dict() if hasattr(weights, 'state_dict') else weights, 'weights.pt')"
    )


def _pickled_at_the_top(path: Path, name: str) -> bool:
    opening = b"\x80\x02c" + "\n".join(name.rsplit(".", 1)).encode()
    if not zipfile.is_zipfile(path):
        with path.open("rb") as file:
            return opening in file.read(1000)
    with zipfile.ZipFile(path) as archive:
        member = next(name for name in archive.namelist() if name.endswith("data.pkl"))
        with archive.open(member) as pickled:
            return pickled.read(len(opening)) == opening


def _whole_model(path: Path, what: str, load: str) -> WhyscopeError:
    return WhyscopeError(
        f"{path.name} is {what}, and opening that could run any code. If you trust the file, convert it:\n"
        f"model = {load}\n"
        "torch.save(model.state_dict(), 'weights.pt')"
    )


def _sets_of_weights(contents: Any, key: str = "") -> Iterator[tuple[str, Weights]]:
    if (
        not isinstance(contents, Mapping)
        or key.count(".") > 1
        or re.search("optim|sched|scaler|callback|loop|rng", key)
    ):
        return
    if contents and all(isinstance(name, str) and isinstance(one, Tensor) for name, one in contents.items()):
        if not key or any(
            "." in name or name == "weight" for name in contents
        ):  # and not, say, logged scores
            yield key, dict(contents)
        return
    for name, inner in list(contents.items())[:100]:
        if isinstance(name, str) and name:
            yield from _sets_of_weights(inner, f"{key}.{name}" if key else name)


def _require_plain(weights: Weights, name: str) -> None:
    for key, tensor in weights.items():
        is_dense = tensor.layout == torch.strided and not (
            tensor.is_quantized or tensor.is_meta or tensor.is_nested
        )
        # A stride of 0 lets a few bytes claim any size.
        if not is_dense or tensor.is_complex() or tensor.nbytes > tensor.untyped_storage().nbytes() + 10**6:
            raise WhyscopeError(
                f"{name} holds {key[:80]} in a sparse, quantised or empty form. Save plain weights, or "
                "export the model to ONNX."
            )
        if tensor.is_floating_point() and bool(tensor.float().isnan().any()):
            raise WhyscopeError(
                f"{name} holds a non-finite number (NaN) in {key[:80]}, as after training has diverged. Use "
                "an earlier checkpoint."
            )


def _settings(contents: Any) -> dict[str, Any]:
    found = {
        name: _beside(contents, keys, str | int | float | list | tuple)
        for name, keys in _SETTING_KEYS.items()
    }
    return {name: value for name, value in found.items() if value is not None}


def _beside(contents: Any, keys: tuple[str, ...], kinds: Any) -> Any:
    places = [contents, *(contents.get(name) for name in ("hyper_parameters", "meta"))]
    found = (place.get(key) for place in places if isinstance(place, Mapping) for key in keys)
    return next((one for one in found if isinstance(one, kinds)), None)
