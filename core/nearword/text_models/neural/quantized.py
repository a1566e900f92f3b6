"""Linear layers with 8-bit weights, which answer faster on a CPU."""

import warnings

import torch
from torch import Tensor, nn

# Weights keep to seven bits, so that two products cannot overflow AVX2's 16-bit sums.
MAX_WEIGHT, MAX_INPUT, ZERO_INPUT = 63, 127, 128
ENGINES = ("x86", "fbgemm")
TINY = 1e-12


class QuantizedLinear(nn.Module):
    """An `nn.Linear` that multiplies in integers.

    Each row of the input has a scale of its own. With torch's dynamic quantization, which has one
    for the whole batch, a text's answer would depend on the texts sent with it.
    """

    # Some models look at a layer's weight for its type, and allow for there being none.
    weight = None

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight, self.bias = layer.weight.detach(), layer.bias
        scales = weight.abs().amax(dim=1).clamp(min=TINY).double() / MAX_WEIGHT
        with warnings.catch_warnings(action="ignore"):  # Quantized tensors are deprecated.
            integers = torch.quantize_per_channel(
                weight, scales, torch.zeros(len(weight), dtype=torch.long), 0, torch.qint8
            )
        self._packed = torch.ops.quantized.linear_prepack(integers, None)

    def forward(self, inputs: Tensor) -> Tensor:
        scales = torch.maximum(inputs.amax(-1, True), -inputs.amin(-1, True)).clamp_(min=TINY)
        outputs = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            inputs / scales, 1 / MAX_INPUT, ZERO_INPUT, self._packed
        )
        if self.bias is None:
            return outputs.mul_(scales)
        return torch.addcmul(self.bias, outputs, scales, out=outputs)


def quantize(module: nn.Module) -> None:
    """Replace the linear layers inside `module`, if this torch has the kernels for it."""
    if torch.backends.quantized.engine not in ENGINES or not hasattr(torch, "quantize_per_channel"):
        return
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear:
                setattr(parent, name, QuantizedLinear(child))
