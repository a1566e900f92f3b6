"""A RoBERTa encoder with 8-bit weights, run by ONNX Runtime.

A model stores only arrays. The graph is written here, so that nothing in a model's folder can name
an operator to run or a file to read.
"""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from nearword.runtime.arrays import Array

HEAD_WIDTH = 64
MAX_LAYERS = 48
# Each linear map of a layer, and its inputs and outputs as multiples of the encoder's width.
PROJECTIONS = {"attention": (1, 3), "merge": (1, 1), "expand": (1, 4), "contract": (4, 1)}

# In ONNX's text syntax. `states` has a row for each piece of each text, and the texts of a batch
# are equally long, so there is no padding to mask.
GRAPH = """
<ir_version: 9, opset_import: ["": 20, "com.microsoft": 1, "local": 1]>
encoder (float[texts, pieces, {width}] embedded) => (float[texts, {width}] pooled)
<int64[2] as_rows = {{-1, {width}}}, int64[1] second_axis = {{1}}> {{
    batch_shape = Shape(embedded)
    rows = Reshape(embedded, as_rows)
    states_0 = LayerNormalization(rows, gain_0, shift_0)
    {layers}
    by_text = Reshape(states_{count}, batch_shape)
    pooled = ReduceMean<keepdims = 0>(by_text, second_axis)
}}

<domain: "local", opset_import: ["": 20, "com.microsoft": 1]>
Attend (projected, batch_shape, as_rows) => (mixed) {{
    queries, keys, values = Split<axis = 1, num_outputs = 3>(projected)
    text_queries = Reshape(queries, batch_shape)
    text_keys = Reshape(keys, batch_shape)
    text_values = Reshape(values, batch_shape)
    by_text = com.microsoft.MultiHeadAttention<num_heads = {heads}>(
        text_queries, text_keys, text_values
    )
    mixed = Reshape(by_text, as_rows)
}}

# Each row is rounded on its own scale. With one scale for the batch, as in the runtime's dynamic
# quantization, a text's answer would depend on the texts sent with it.
<domain: "local", opset_import: ["": 20, "com.microsoft": 1]>
Linear (inputs, weights, weight_scales, bias) => (outputs) {{
    second_axis = Constant<value = int64[1] {{1}}>()
    levels = Constant<value = float {{127}}>()
    one = Constant<value = float {{1}}>()
    tiny = Constant<value = float {{1e-12}}>()
    zero = Constant<value = uint8 {{128}}>()
    sizes = Abs(inputs)
    largest = ReduceMax<keepdims = 0>(sizes, second_axis)
    ranges = Max(largest, tiny)
    steps = Div(ranges, levels)
    row_count = Shape(steps)
    zeros = Expand(zero, row_count)
    rounded = QuantizeLinear<axis = 0>(inputs, steps, zeros)
    products = com.microsoft.MatMulIntegerToFloat(rounded, weights, one, weight_scales, zero)
    row_steps = Unsqueeze(steps, second_axis)
    unscaled = Mul(products, row_steps)
    outputs = Add(unscaled, bias)
}}
"""
# A few dimensions of RoBERTa's states are far larger than the rest, which would round to nothing
# beside them. `smoothing` shrinks those, and the weights are larger to match (Xiao et al. 2023).
LAYER = """
    smooth_states_{n} = Mul(states_{n}, smoothing_{input_norm})
    projected_{n} = local.Linear(smooth_states_{n}, {attention})
    mixed_{n} = local.Attend(projected_{n}, batch_shape, as_rows)
    merged_{n} = local.Linear(mixed_{n}, {merge})
    attended_{n} = Add(merged_{n}, states_{n})
    middle_{n} = LayerNormalization(attended_{n}, gain_{first_norm}, shift_{first_norm})
    smooth_middle_{n} = Mul(middle_{n}, smoothing_{first_norm})
    expanded_{n} = local.Linear(smooth_middle_{n}, {expand})
    activated_{n} = com.microsoft.Gelu(expanded_{n})
    contracted_{n} = local.Linear(activated_{n}, {contract})
    summed_{n} = Add(contracted_{n}, middle_{n})
    states_{next} = LayerNormalization(summed_{n}, gain_{second_norm}, shift_{second_norm})
"""


def array_layout(layers: int, width: int) -> dict[str, tuple[type, tuple[int, ...]]]:
    """The type and shape of each array that `open_session` needs."""
    layout: dict[str, tuple[type, tuple[int, ...]]] = dict.fromkeys(
        ("gain", "shift"), (np.float32, (2 * layers + 1, width))
    )
    layout["smoothing"] = (np.float32, (2 * layers, width))
    for name, (inputs, outputs) in PROJECTIONS.items():
        layout[name] = (np.int8, (layers, inputs * width, outputs * width))
        layout[f"{name}_scales"] = layout[f"{name}_bias"] = (np.float32, (layers, outputs * width))
    return layout


def open_session(arrays: Mapping[str, Array]) -> Any:
    """A one-thread session that maps `embedded` pieces to the mean of their last states."""
    # Unless this is set before its import, the runtime reports its use to its publisher.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnx
    import onnxruntime

    layers, width, _ = arrays["merge"].shape
    model = onnx.parser.parse_model(
        GRAPH.format(
            width=width,
            heads=width // HEAD_WIDTH,
            layers="".join(map(_layer, range(layers))),
            count=layers,
        )
    )
    for name in array_layout(layers, width):
        model.graph.initializer.extend(
            onnx.numpy_helper.from_array(array, f"{name}_{n}")
            for n, array in enumerate(arrays[name])
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def _layer(n: int) -> str:
    weights = {name: f"{name}_{n}, {name}_scales_{n}, {name}_bias_{n}" for name in PROJECTIONS}
    norms = {"input_norm": 2 * n, "first_norm": 2 * n + 1, "second_norm": 2 * n + 2}
    return LAYER.format(n=n, next=n + 1, **norms, **weights)
