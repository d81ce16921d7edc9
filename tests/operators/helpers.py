import torch
from torch import nn

from explainers.operators.deeplift import contributions
from explainers.operators.trace import trace


class Formula(nn.Module):
    """A model whose logits are `function(x, *parts)`, flattened."""

    def __init__(self, function, *parts):
        super().__init__()
        self.function = function
        self.parts = nn.ModuleList(parts)

    def forward(self, x):
        return self.function(x, *self.parts).reshape(1, -1)


def frozen(model):
    return model.eval().requires_grad_(False)


def row(*values):
    return torch.tensor(values, dtype=torch.float32).reshape(1, 1, 1, -1)


def explain(model, x, reference, weights=None, rule="rescale"):
    model = frozen(model if isinstance(model, nn.Module) else Formula(model))
    weights = x.new_ones(1) if weights is None else weights
    return contributions(trace(model, x), x, reference, weights, rule=rule)


def logit_change(model, x, reference, weights):
    return float((model(x.clone()) - model(reference.clone()))[0] @ weights)


def scrambled(model):
    """Moves norms and biases off their neutral starting values, which would hide a wrong rule."""
    for name, tensor in model.state_dict().items():
        if name.endswith("running_var"):
            tensor.uniform_(0.5, 2)
        elif tensor.is_floating_point() and tensor.unique().numel() == 1:
            tensor.normal_(0, 0.8)
    return frozen(model)
