"""A GPU's rules without a GPU: tensors stay on the CPU, and those said to be elsewhere are marked."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

DEVICE = torch.device("mps")

_READS = {Tensor.item, Tensor.tolist, Tensor.cpu, Tensor.__bool__, Tensor.__float__, Tensor.__int__}


def _tensors(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


def is_on_device(tensor):
    return getattr(tensor.untyped_storage(), "on_device", False)


class PretendGpu(TorchFunctionMode):
    """Refuses what a real one would: mixing with CPU tensors, NumPy, and (as MPS does) float64."""

    def __init__(self):
        super().__init__()
        self.waits = 0  # times that the host would have waited for the device

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        inputs = _tensors(args, kwargs)
        there = any(map(is_on_device, inputs))
        if func == Tensor.device.__get__:
            return DEVICE if there else func(*args)
        if func is Tensor.to:
            return self._move(*args, **kwargs)
        if there and func in _READS:
            self.waits += 1
            return args[0].clone() if func is Tensor.cpu else func(*args)
        if there:
            self._refuse_misuse(func, inputs)
        if kwargs.get("device") is not None:
            there, kwargs["device"] = torch.device(kwargs["device"]).type == DEVICE.type, "cpu"
        return self._placed(func(*args, **kwargs), there, inputs)

    def _refuse_misuse(self, func, inputs):
        assert func not in (Tensor.numpy, Tensor.__array__), "a tensor on the device was given to NumPy"
        if func in (Tensor.__getitem__, Tensor.__setitem__):
            assert is_on_device(inputs[0]), "a CPU tensor was indexed by one on the device"
        elif func not in (torch._has_compatible_shallow_copy_type, Tensor.data.__set__, torch.autograd.grad):
            assert all(is_on_device(each) or each.ndim == 0 for each in inputs), f"{func} mixes devices"

    def _move(self, tensor, *args, copy=False, **kwargs):
        device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        if args and isinstance(args[0], Tensor):
            there = is_on_device(args[0])
        else:
            there = is_on_device(tensor) if device is None else device.type == DEVICE.type
        self.waits += is_on_device(tensor) and not there
        return self._placed(
            tensor.to(dtype or tensor.dtype, copy=copy or there != is_on_device(tensor)), there
        )

    def _placed(self, result, there, inputs=()):
        for tensor in _tensors(result) if there else ():
            if not any(tensor.untyped_storage() is each.untyped_storage() for each in inputs):
                assert tensor.dtype != torch.float64, "MPS has no float64"
                tensor.untyped_storage().on_device = True
        return result
