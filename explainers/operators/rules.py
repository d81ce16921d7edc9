"""Which rule each operator gets. This is an allow-list: nothing is taken to be linear by default."""

import operator
from enum import Enum, auto

import torch
from torch.fx import Node

from explainers.operators import elementwise, maxima, normalisation, products, softmax
from explainers.operators.graphs import argument, aten, family, operator_name, operators, varying_positions
from explainers.operators.step import Rule


class Plain(Enum):
    """Operators that autograd follows unaided."""

    LINEAR = auto()
    IDENTITY = auto()  # changes no value, though it would stop a gradient


REARRANGEMENTS = operators(
    "alias clone _to_copy reshape view _unsafe_view expand permute transpose t squeeze unsqueeze "
    "select slice flip roll repeat pixel_shuffle pixel_unshuffle channel_shuffle"
)
AVERAGES = operators("mean sum avg_pool2d avg_pool3d _adaptive_avg_pool2d _adaptive_avg_pool3d")
_BATCH_NORMS = operators("native_batch_norm _native_batch_norm_legit cudnn_batch_norm miopen_batch_norm")
_SPLITS = operators("split split_with_sizes unsafe_split unbind")

_LINEAR_IN_FIRST = (
    REARRANGEMENTS
    | AVERAGES
    | _SPLITS
    | operators(
        "neg zero cat stack cumsum as_strided diagonal tril triu unfold im2col col2im index index_put "
        "index_select gather constant_pad_nd reflection_pad1d reflection_pad2d reflection_pad3d "
        "replication_pad1d replication_pad2d replication_pad3d grid_sampler_2d cudnn_grid_sampler "
        "upsample_nearest1d upsample_nearest2d upsample_nearest3d _upsample_nearest_exact2d "
        "upsample_linear1d upsample_bilinear2d upsample_bicubic2d upsample_trilinear3d "
        "_upsample_bilinear2d_aa _upsample_bicubic2d_aa"
    )
)

# The positions of the arguments in which an operator is jointly linear.
_LINEAR_IN = {
    **dict.fromkeys(_LINEAR_IN_FIRST, frozenset({0})),
    **dict.fromkeys(operators("add sub rsub fill slice_scatter select_scatter"), frozenset({0, 1})),
    aten.masked_fill: frozenset({0, 2}),
    aten.where: frozenset({1, 2}),
}

# The positions of the two arguments that an operator multiplies together.
FACTORS = {
    **dict.fromkeys(operators("mul mm bmm mv dot convolution _convolution"), (0, 1)),
    **dict.fromkeys(operators("addmm baddbmm addmv addcmul"), (1, 2)),
}

# These need every argument but the first to be fixed.
_UNARY_RULES: dict[object, Rule] = {
    **dict.fromkeys(elementwise.ELEMENTWISE, elementwise.rescale),
    **dict.fromkeys(maxima.POOLED_DIMENSIONS, maxima.max_pool),
    **dict.fromkeys(operators("amax amin max min"), maxima.extreme_of_dimensions),
    **dict.fromkeys(operators("_softmax _safe_softmax"), softmax.softmax),
    aten._log_softmax: softmax.log_softmax,
    aten.native_layer_norm: normalisation.layer_norm,
    aten.native_group_norm: normalisation.group_norm,
    aten.var: products.quadratic,
    aten.std: products.root_of_quadratic,
}


def rule_for(node: Node, varying: set[Node]) -> Rule | Plain | str:
    """The rule for a node that depends on the input or, where there is none, the words that name it."""
    kind, name, positions = family(node), operator_name(node), varying_positions(node, varying)

    if kind is operator.getitem:
        source = node.all_input_nodes[0]
        if node.args[1] == 0 or family(source) in _SPLITS:
            return Plain.LINEAR
        return f"the indices or statistics that {operator_name(source)} returns"
    if any(isinstance(value, Node) and value in varying for value in node.kwargs.values()):
        return f"{name} with an option that depends on the input"
    if node.target is aten.view.dtype:
        return f"a cast to {node.args[1]}"
    if isinstance(dtype := node.kwargs.get("dtype"), torch.dtype) and not dtype.is_floating_point:
        return f"a cast to {dtype}"
    if node.kwargs.get("rounding_mode"):
        return f"{name} with rounding"

    if kind is aten.detach:
        return Plain.IDENTITY
    if kind in FACTORS:
        return products.quadratic if set(FACTORS[kind]) <= set(positions) else Plain.LINEAR
    if kind is aten.div:
        return products.quotient if 1 in positions else Plain.LINEAR
    if kind in (aten.maximum, aten.minimum):
        return maxima.extreme_of_pair
    if kind is aten.pow and positions == (1,):
        return elementwise.rescale
    if kind in _LINEAR_IN and set(positions) <= _LINEAR_IN[kind]:
        return Plain.LINEAR

    if positions == (0,):
        if kind in _UNARY_RULES:
            return _UNARY_RULES[kind]
        if kind is aten.linalg_vector_norm and argument(node, "ord") == 2:
            return products.root_of_quadratic
        if kind in _BATCH_NORMS and argument(node, "training"):
            one_sample = node.all_input_nodes[0].meta["val"].shape[0] == 1
            return (
                normalisation.instance_norm if one_sample else "batch norm with statistics over several rows"
            )
    elif kind in _LINEAR_IN or kind in _UNARY_RULES or kind in _BATCH_NORMS:
        return f"{name} with a condition, index or parameter that depends on the input"
    return name
