"""torchvision's and timm's architectures, built with the classes, channels and size of some weights."""

import difflib
import math
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import torch
from torch import nn

from explainers.engine.seeding import global_randomness
from explainers.errors import WhyscopeError
from whyscope.loading.fitting import Misfit, Shapes, best_unprefixed, is_of_head, shapes_of
from whyscope.loading.heads import OwnHead

MAX_CLASSES = 200_000
SOME_CLASSES = 1237  # no layer has this width, so it marks the head


@dataclass(frozen=True)
class Architecture:
    library: Literal["torchvision", "timm"]
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.library}/{self.name}"

    def given(self, **arguments: Any) -> Self:
        return replace(self, arguments={**self.arguments, **arguments})

    def build(self) -> nn.Module:
        try:
            with global_randomness(0), warnings.catch_warnings(action="ignore"):
                return self._of_timm() if self.library == "timm" else self._of_torchvision()
        except Exception as error:  # the libraries raise anything on arguments that they don't know
            raise WhyscopeError(
                f"{self.library} cannot build {self.name} ({type(error).__name__}: {str(error)[:200]}). "
                "Check its arguments and input_size."
            ) from error

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Without allocating any weights, where the architecture's code allows that."""
        try:
            with torch.device("meta"):
                return shapes_of(self.build().state_dict())
        except WhyscopeError as error:
            if "meta" not in str(error).lower():
                raise
        return shapes_of(self.build().state_dict())

    @property
    def usual_input(self) -> dict[str, Any]:
        """That of its pretrained weights, from which most training starts."""
        if self.library == "timm":
            usual = self._timm_configuration
            return {"input_size": usual.input_size[1:], "mean": usual.mean, "std": usual.std}
        from torchvision.models import get_model_weights

        steps = next(iter(get_model_weights(self.name))).transforms()
        return {"input_size": steps.crop_size, "mean": steps.mean, "std": steps.std}

    def sized(self, size: tuple[int, int]) -> Self:
        """Only some architectures are built for one size."""
        if self.library == "timm" and self._timm_configuration.fixed_input_size:
            return self.given(img_size=size[0] if size[0] == size[1] else size)
        if self.library == "torchvision" and self.name.startswith("vit_"):
            return self.given(image_size=size[0])
        return self

    @property
    def _timm_configuration(self) -> Any:
        from timm.models import PretrainedCfg, get_pretrained_cfg, split_model_name_tag

        try:
            return get_pretrained_cfg(self.name) or PretrainedCfg()
        except RuntimeError:  # a tag that timm does not know
            return get_pretrained_cfg(split_model_name_tag(self.name)[0]) or PretrainedCfg()

    def _of_timm(self) -> nn.Module:
        from timm.models import model_entrypoint

        # Not `create_model`: through it, arguments could name a local file to unpickle.
        return model_entrypoint(self.name.partition(".")[0])(pretrained=False, **self.arguments)

    def _of_torchvision(self) -> nn.Module:
        from torchvision.models import get_model

        arguments = dict(self.arguments)
        channels = arguments.pop("in_chans", 3)
        if self.name in ("inception_v3", "googlenet"):
            arguments["init_weights"] = False  # which takes seconds
        module = get_model(self.name, weights=None, **arguments)
        if channels != 3:
            first = next(layer for layer in module.modules() if isinstance(layer, nn.Conv2d))
            first.in_channels, first.weight = channels, nn.Parameter(first.weight[:, :channels].clone())
        return module


def names_in(library: str) -> list[str]:
    if library == "timm":
        import timm

        return timm.list_models()
    import torchvision

    return torchvision.models.list_models(torchvision.models)


def called(name: str, library: str | None) -> list[Architecture]:
    """A bare name may be either library's."""
    prefix, _, bare = name.lower().rpartition("/")
    libraries = [one for one in ("torchvision", "timm") if (prefix or library or one) == one]
    known = {one: names_in(one) for one in libraries}
    found = [
        Architecture(one, bare)
        for one in libraries
        if (bare.partition(".")[0] if one == "timm" else bare) in known[one]
    ]
    if not found:
        close = difflib.get_close_matches(bare, {one for names in known.values() for one in names}, 3)
        hint = (
            f"Did you mean {' or '.join(close)}?" if close else "Leave it out, and those that fit are named."
        )
        raise WhyscopeError(
            f"There is no architecture {name[:60]!r} in {' or '.join(libraries) or library}. {hint}"
        )
    return found


@dataclass(frozen=True)
class Fit:
    architecture: Architecture  # with the arguments that the weights imply
    keys: Mapping[str, str]  # the checkpoint's, for each of the architecture's
    prefix: str
    misfit: Misfit
    channels: int
    size: int | None  # where the weights state it
    moved_head: str | None  # the checkpoint's name for a head that stands in a Sequential
    own_head: OwnHead | None

    @classmethod
    def of(cls, architecture: Architecture, weights: Shapes, size: tuple[int, int] | None = None) -> Self:
        if size is not None and not {"img_size", "image_size"} & architecture.arguments.keys():
            architecture = architecture.sized(size)
        marked = architecture.given(num_classes=SOME_CLASSES)
        expected = marked.shapes()
        prefix, keys = best_unprefixed({key: key for key in weights}, expected)
        keys = {_modern(name): key for name, key in keys.items()} if "densenet" in architecture.name else keys
        keys, moved = _with_head_in_place(keys, expected)
        found = {name: weights[key] for name, key in keys.items()}

        implied, own_size = _implied(architecture, expected, found), None
        if size is None and (own_size := _size_of_positions(architecture, expected, found)):
            implied |= architecture.sized((own_size, own_size)).arguments
        if implied:
            expected = marked.given(**implied).shapes()
        heads = [name for name, shape in expected.items() if shape[:1] == (SOME_CLASSES,)]
        head = OwnHead.of(expected, found)
        classes = head.outputs if head else next((found[name][0] for name in heads if found.get(name)), 1000)
        if not 0 < classes <= MAX_CLASSES:
            raise WhyscopeError(f"The head has {classes:,} outputs, and the limit is 1 to {MAX_CLASSES:,}.")
        expected |= {name: (classes, *expected[name][1:]) for name in heads}
        if head is not None:
            kept = {name: shape for name, shape in expected.items() if not name.startswith(f"{head.place}.")}
            expected = kept | head.shapes()
        whole = architecture.given(**implied, num_classes=classes)
        channels = whole.arguments.get("in_chans", 3)
        return cls(whole, keys, prefix, Misfit.of(expected, found), channels, own_size, moved, head)


def _modern(key: str) -> str:
    """torchvision's own DenseNet weights still have an older naming."""
    return re.sub(r"(denselayer\d+\.(?:norm|conv))\.([12])", r"\1\2", key)


def _with_head_in_place(keys: dict[str, str], expected: Shapes) -> tuple[dict[str, str], str | None]:
    """Fine-tuning often wraps the last layer with a dropout, or unwraps it, which renames its weights."""
    lacking = [name for name in expected if name not in keys and is_of_head(name)]
    spare = [name for name in keys if name not in expected and is_of_head(name)]
    layers = [{name.rpartition(".")[0] for name in names} for names in (lacking, spare)]
    if [len(one) for one in layers] != [1, 1] or expected[lacking[0]][:1] != (SOME_CLASSES,):
        return keys, None
    (wanted,), (own,) = layers
    if wanted.partition(".")[0] != own.partition(".")[0]:
        return keys, None
    return {name.replace(own, wanted, 1) if name in spare else name: key for name, key in keys.items()}, own


def _implied(architecture: Architecture, expected: Shapes, found: Shapes) -> dict[str, Any]:
    implied: dict[str, Any] = {}
    first = next((name for name, shape in expected.items() if len(shape) == 4 and shape[1] == 3), "")
    if found.get(first, ())[1:2] == (1,):
        implied["in_chans"] = 1
    if architecture.name in ("inception_v3", "googlenet"):
        implied["aux_logits"] = any(name.lower().startswith("aux") for name in found)
    return implied


def _size_of_positions(architecture: Architecture, expected: Shapes, found: Shapes) -> int | None:
    """A transformer has one embedding for each patch, and a few for its other tokens."""
    name = next((name for name in expected if name.endswith(("pos_embed", "pos_embedding"))), "")
    if len(expected.get(name, ())) != 3 or len(found.get(name, ())) != 3:
        return None
    usual = architecture.usual_input["input_size"][0]
    size = usual * math.isqrt(found[name][1]) // math.isqrt(expected[name][1])
    return size if 0 < size <= 4096 and size != usual else None
