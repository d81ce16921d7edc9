"""Winograd's convolution (Lavin and Gray 2016), written into an ONNX graph as matrix products.

ONNX Runtime's own convolutions already run at a CPU's peak rate, so only fewer multiplications help.
A tile of m × m outputs of a 3 × 3 kernel takes (m + 2)² of them in place of 9m², and differs by rounding.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Where the polynomials are evaluated, for each tile size. Larger tiles lose too many digits in float32.
_POINTS = {4: (0, 1, -1, 2, -0.5), 5: (0, 1, -1, 2, -2, 0.5)}

# The rewritten form also moves more memory, so it pays only where it saves most of the arithmetic.
_MOST_COST = 0.4

_PLAIN_3_BY_3 = {"group": 1, "strides": [1, 1], "dilations": [1, 1], "auto_pad": b"NOTSET"}


@dataclass(frozen=True)
class _Tiling:
    """How a feature map, with its positions in one row, is cut into tiles and put together again."""

    windows: np.ndarray  # (points, tiles): the position that each point of a tile reads; −1 in the padding
    inputs: np.ndarray  # (points, points)
    kernel: np.ndarray  # (points, 9)
    outputs: np.ndarray  # (cells, points)
    order: np.ndarray  # (H, W): each position's place among (cells · tiles)

    def relative_cost(self, channels: int, filters: int) -> float:
        a_tile = (
            self.inputs.size * channels + len(self.kernel) * channels * filters + self.outputs.size * filters
        )
        return a_tile * self.windows.shape[1] / (9 * self.order.size * channels * filters)


def rewrite(graph: bytes) -> bytes | None:
    """The same function with its costly 3 × 3 convolutions replaced, or None where it has none."""
    import onnx

    model = onnx.load_from_string(graph)
    builder = _Builder(model.graph)
    if not sum(builder.replace(node) for node in model.graph.node):
        return None
    builder.finish()
    return bytes(model.SerializeToString())


def _tiling(height: int, width: int) -> _Tiling:
    side = min(_POINTS, key=lambda m: (m + 2) ** 2 * math.ceil(height / m) * math.ceil(width / m))
    down, across = math.ceil(height / side), math.ceil(width / side)

    def evaluation(terms: int) -> np.ndarray:
        at_infinity = np.eye(terms)[-1]
        along_one_side = np.vstack([np.vander(_POINTS[side], terms, increasing=True), at_infinity])
        return np.kron(along_one_side, along_one_side)

    padded = np.full((down * side + 2, across * side + 2), -1)
    padded[1 : height + 1, 1 : width + 1] = np.arange(height * width).reshape(height, width)
    windows = sliding_window_view(padded, (side + 2, side + 2))[::side, ::side].reshape(down * across, -1).T
    places = np.arange(side * side * down * across).reshape(side, side, down, across)
    order = places.transpose(2, 0, 3, 1).reshape(down * side, -1)[:height, :width]
    return _Tiling(windows, np.linalg.inv(evaluation(side + 2)).T, evaluation(3), evaluation(side).T, order)


class _Builder:
    def __init__(self, graph: Any) -> None:
        self._graph = graph
        self._weights = {tensor.name: tensor for tensor in graph.initializer}
        self._shapes = {
            value.name: [side.dim_value for side in value.type.tensor_type.shape.dim]
            for value in (*graph.input, *graph.value_info)
        }
        self._nodes: list[Any] = []
        self._names = (f"winograd_{number}" for number in itertools.count())

    def replace(self, node: Any) -> bool:
        kernel = self._plain_kernel(node)
        if kernel is not None:
            tiling = _tiling(*self._shapes[node.input[0]][2:])
            if tiling.relative_cost(kernel.shape[1], kernel.shape[0]) <= _MOST_COST:
                self._convolve(node, kernel, tiling)
                return True
        self._nodes.append(node)
        return False

    def finish(self) -> None:
        """The replaced kernels stay in the graph: ONNX Runtime drops whatever is unused."""
        nodes = [type(node).FromString(node.SerializeToString()) for node in self._nodes]
        self._graph.ClearField("node")
        self._graph.node.extend(nodes)

    def _plain_kernel(self, node: Any) -> np.ndarray | None:
        from onnx import helper, numpy_helper

        if node.op_type != "Conv" or node.input[1] not in self._weights:
            return None
        given = {field.name: helper.get_attribute_value(field) for field in node.attribute}
        plain = all(given.get(name, value) == value for name, value in _PLAIN_3_BY_3.items())
        sides = self._shapes.get(node.input[0], [])[2:]
        if not (plain and given.get("pads") == [1] * 4 and len(sides) == 2 and all(sides)):
            return None
        kernel = numpy_helper.to_array(self._weights[node.input[1]])
        return kernel if kernel.shape[2:] == (3, 3) and kernel.dtype == np.float32 else None

    def _convolve(self, node: Any, kernel: np.ndarray, tiling: _Tiling) -> None:
        filters, channels = kernel.shape[:2]
        points, tiles = tiling.windows.shape
        spectrum = tiling.kernel.astype(np.float32) @ kernel.transpose(2, 3, 1, 0).reshape(9, -1)

        # As (H, W, N, C) each step is one large product. Between two such layers the transposes cancel.
        x = self._shaped(self._add("Transpose", node.input[0], perm=[2, 3, 0, 1]), tiling.order.size, -1)
        x = self._add("Pad", x, np.array([0, 0, 1, 0], np.int64))  # one last row of zeros, for position −1
        x = self._add(
            "MatMul", tiling.inputs, self._shaped(self._add("Gather", x, tiling.windows), points, -1)
        )
        x = self._add("MatMul", self._shaped(x, points, -1, channels), spectrum.reshape(points, channels, -1))
        x = self._add("MatMul", tiling.outputs, self._shaped(x, points, -1))
        x = self._add("Gather", self._shaped(x, len(tiling.outputs) * tiles, -1, filters), tiling.order)
        if len(node.input) > 2 and node.input[2]:
            x = self._add("Add", x, node.input[2])
        self._add("Transpose", x, perm=[2, 3, 0, 1])
        self._nodes[-1].output[0] = node.output[0]

    def _shaped(self, x: str, *shape: int) -> str:
        return self._add("Reshape", x, np.array(shape, np.int64))

    def _add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        from onnx import helper

        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, [output := next(self._names)], **attributes))
        return output

    def _constant(self, value: np.ndarray) -> str:
        from onnx import numpy_helper

        typed = value.astype(np.float32, copy=False) if value.dtype.kind == "f" else value
        self._graph.initializer.append(numpy_helper.from_array(typed, name := next(self._names)))
        return name
