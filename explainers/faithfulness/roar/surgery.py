"""Changing a private copy of a user's model so that it can learn again."""

from collections.abc import Callable

import torch
from torch import nn

from explainers.errors import WhyscopeError
from explainers.faithfulness.many_maps import Explainable

_USUAL_DEVIATION = 0.02  # of embeddings and tokens, which have no rule of their own


def with_head(network: nn.Module, model: Explainable, head: Callable[[int], nn.Module]) -> nn.Module:
    """Replaces the linear layer that gives the logits. `head` takes that layer's number of inputs."""
    linear = {layer: path for path, layer in network.named_modules() if isinstance(layer, nn.Linear)}
    called: list[nn.Linear] = []
    hooks = [layer.register_forward_hook(lambda layer, *_: called.append(layer)) for layer in linear]
    with torch.no_grad():
        network(next(network.parameters(), torch.zeros(())).new_zeros(1, *model.engine.input_shape))
    for hook in hooks:
        hook.remove()
    if not called or called[-1].out_features != model.engine.classes or not linear[called[-1]]:
        raise WhyscopeError(
            f"{model.name} does not end in a linear layer that could be replaced for this data's classes. "
            "Retrain the small network instead."
        )
    network.set_submodule(linear[called[-1]], head(called[-1].in_features))
    return network


def reinitialised(network: nn.Module) -> nn.Module:
    """Nothing learned is left: every layer resets itself, and other weights are drawn or levelled."""
    with torch.no_grad():
        for weights in network.parameters():
            if weights.ndim > 1:
                nn.init.trunc_normal_(weights, std=_USUAL_DEVIATION)
            else:
                weights.fill_(float(weights.mean()))
        for layer in network.modules():
            reset = getattr(layer, "reset_parameters", None) or getattr(layer, "_reset_parameters", None)
            if callable(reset):
                reset()
    return network
