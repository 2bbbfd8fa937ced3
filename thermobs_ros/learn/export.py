"""From torch to the ONNX files that are flown."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from thermobs_ros.inference.ports import PATCHES, Port

_WEIGHT_LEVELS = 64  # each side of zero, with reduce_range
_RANGE_PATCHES, _NORM_BATCH = 512, 256


def export_float(network: nn.Module, path: Path, port: Port = PATCHES) -> None:
    network = network.to("cpu", memory_format=torch.contiguous_format).eval()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # the newer exporter needs another package
        torch.onnx.export(
            network,
            (torch.zeros(port.usual),),
            path,
            input_names=[port.input],
            output_names=[port.output],
            dynamic_axes={
                port.input: _free_axes(port.smallest, port.largest, "rows"),
                port.output: _free_axes(port.output_shape(port.smallest), port.output_shape(port.largest), "places"),
            },
            opset_version=17,
            dynamo=False,
        )


def _free_axes(smallest: tuple[int, ...], largest: tuple[int, ...], third_axis: str) -> dict[int, str]:
    names = ("batch", "channels", third_axis, "columns")
    return {axis: names[axis] for axis, size in enumerate(smallest) if size != largest[axis]}


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, variants: Tensor) -> None:
        self._batches = ({PATCHES.input: batch.numpy()} for batch in variants.split(8))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._batches, None)


@torch.no_grad()
def _round_weights(network: nn.Module, variants: Tensor) -> None:
    """Round as the quantiser will, then measure the batch norms again, which cancels the bias that rounding leaves."""
    for layer in network.cpu().modules():
        if isinstance(layer, nn.Conv2d):
            step = layer.weight.abs().amax((1, 2, 3), keepdim=True) / _WEIGHT_LEVELS + 1e-20
            layer.weight.copy_((layer.weight / step).round() * step)
    torch.optim.swa_utils.update_bn(variants.split(_NORM_BATCH), network)


def export_int8(network: nn.Module, variants: Tensor, path: Path) -> None:
    """Q/DQ with uint8 activations, the quickest form on a CPU. The detail filter and the head stay in float.

    `variants` are like those that it was trained on: its batch norms would shift every score to suit any others.
    """
    _round_weights(network, variants)
    with tempfile.TemporaryDirectory() as folder:
        exported, folded = Path(folder, "exported.onnx"), Path(folder, "folded.onnx")
        export_float(network, exported)
        quantization.quant_pre_process(exported, folded, skip_symbolic_shape=True)
        nodes = list(onnx.load(folded).graph.node)
        first_convolution = next(index for index, node in enumerate(nodes) if node.op_type == "Conv")
        quantization.quantize_static(
            folded,
            path,
            _Samples(variants[:_RANGE_PATCHES]),
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
            nodes_to_exclude=[
                node.name for at, node in enumerate(nodes) if at < first_convolution or "head" in node.name
            ],
            per_channel=True,
            reduce_range=True,  # full-range weights overflow 16-bit sums on x86 without VNNI
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
        )
