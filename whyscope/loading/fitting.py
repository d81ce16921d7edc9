"""Putting a checkpoint's weights into a model, strictly: every one is filled, and none is left over."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self, TypeVar

from torch import Tensor, nn

from explainers.errors import WhyscopeError

T = TypeVar("T")
Shapes = Mapping[str, tuple[int, ...]]

_WRAPPERS = re.compile(r"(?<![^.])(_orig_mod|_fsdp_wrapped_module|_checkpoint_wrapped_module)\.")
_OF_THE_LOSS = re.compile(r"(\w*criterion\w*|\w*loss\w*)\.|n_averaged$")
_COUNTER = "num_batches_tracked"  # older checkpoints lack it, and evaluation never reads it
_HEAD = re.compile(r"(fc|heads?|head_\w+|\w*classif\w*|last_linear|AuxLogits|aux\d?|aux_head|linear)\.")


def is_of_head(key: str) -> bool:
    return _HEAD.match(key) is not None


def shapes_of(weights: Mapping[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {key: tuple(tensor.shape) for key, tensor in weights.items() if not key.endswith(_COUNTER)}


def unprefixed(weights: Mapping[str, T]) -> Iterator[tuple[str, dict[str, T]]]:
    """The weights without ever more of the prefix that they all share, and that prefix."""
    yield "", dict(weights)
    prefix, kept = (
        "",
        {_WRAPPERS.sub("", key): one for key, one in weights.items() if not _OF_THE_LOSS.match(key)},
    )
    while kept:
        yield prefix, kept
        firsts = {key.partition(".")[0] for key in kept}
        if len(firsts) > 1 or not all("." in key for key in kept) or prefix.count(".") > 5:
            return
        prefix += f"{firsts.pop()}."
        kept = {key.partition(".")[2]: one for key, one in kept.items()}


def best_unprefixed(weights: Mapping[str, T], expected: Iterable[str]) -> tuple[str, dict[str, T]]:
    wanted = set(expected)
    return max(unprefixed(weights), key=lambda one: (len(wanted & one[1].keys()), -len(one[1])))


@dataclass(frozen=True)
class Misfit:
    missing: tuple[str, ...]
    extra: tuple[str, ...]
    misshapen: tuple[str, ...]

    @classmethod
    def of(cls, expected: Shapes, found: Shapes) -> Self:
        return cls(
            tuple(key for key in expected if key not in found),
            tuple(key for key in found if key not in expected),
            tuple(
                f"{key} is {list(found[key])}, not {list(shape)}"
                for key, shape in expected.items()
                if found.get(key, shape) != shape
            ),
        )

    def __len__(self) -> int:
        return len(self.missing) + len(self.extra) + len(self.misshapen)

    @property
    def lacks_only_the_head(self) -> bool:
        return (
            bool(self.missing)
            and all(map(is_of_head, self.missing))
            and not (self.misshapen or any(map(is_of_head, self.extra)))
        )

    def refuse(self, name: str, architecture: str, remedy: str) -> None:
        if not self:
            return
        found = ". ".join(
            f"{fault.capitalize()}: {'; '.join(key[:120] for key in keys[:4])}"
            + (f" and {len(keys) - 4} more" if keys[4:] else "")
            for fault, keys in vars(self).items()
            if keys
        )
        if self.lacks_only_the_head:
            raise WhyscopeError(
                f"{name} is a backbone without a trained head, and a random head would explain nothing. "
                f"{found}. Give the weights of a whole trained model."
            )
        raise WhyscopeError(f"The weights of {name} do not fit {architecture}. {found}. {remedy}")


def fill(module: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """For weights that are known to fit."""
    own = module.state_dict()
    module.load_state_dict(own | {key: weights[key] for key in shapes_of(own)}, strict=True)


def head_cautions(module: nn.Module, name: str) -> tuple[str, ...]:
    """A head that was saved before any training still has the marks of how it was drawn."""
    linear = [layer for layer in module.modules() if isinstance(layer, nn.Linear)]
    named = [layer for path, layer in module.named_modules() if layer in linear and is_of_head(f"{path}.")]
    if not (head := (named or linear or [None])[-1]):
        return ()
    weight, bound = head.weight.detach().float(), max(head.in_features, 1) ** -0.5
    if not weight.any():
        raise WhyscopeError(
            f"The head of {name} is all zeros, so it has not been trained. Give the weights of a trained "
            "model."
        )
    is_as_drawn = 0.95 * bound < weight.abs().max() <= bound and abs(weight.std() * 3**0.5 / bound - 1) < 0.1
    if weight.numel() >= 256 and (is_as_drawn or (named and head.bias is not None and not head.bias.any())):
        return (
            "The head's weights look freshly drawn, as before any training. If so, its scores and maps mean "
            "nothing: check its accuracy on labelled pictures.",
        )
    return ()
