import warnings

import torch


def to_onnx(module, folder, shape=(3, 32, 32), batch=1, dtype=None, **more):
    """By the older exporter, which takes milliseconds."""
    example = torch.zeros(batch, *shape, dtype=dtype or next(module.parameters()).dtype)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(), (example,), path := folder / "model.onnx", **{"dynamo": False, **more}
        )
    return path
