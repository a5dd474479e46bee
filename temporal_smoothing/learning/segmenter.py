"""A small encoder-decoder network and its export to ONNX. Needs PyTorch."""

from itertools import pairwise
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional


class Segmenter(nn.Module):
    """RGB in 0..1 to logits at `stride`, both NCHW.

    Each of the `widths` halves the grid, and each of the `dilations` widens the receptive field
    on the coarsest one.
    """

    def __init__(
        self, classes: int, widths: tuple[int, ...], dilations: tuple[int, ...], stride: int
    ) -> None:
        super().__init__()
        self.encoder = nn.ModuleList([_convolution(3, widths[0], stride=2)])
        for before, width in pairwise(widths):
            stage = [_convolution(before, width, stride=2)]
            if len(self.encoder) < len(widths) - 1 or not dilations:
                stage.append(_convolution(width, width))
            self.encoder.append(nn.Sequential(*stage))
        self.context = nn.ModuleList(
            _convolution(widths[-1], widths[-1], dilation=dilation) for dilation in dilations
        )
        rising = widths[stride.bit_length() - 2 :][::-1]
        self.narrowing = nn.ModuleList(nn.Conv2d(*pair, 1) for pair in pairwise(rising))
        self.decoder = nn.ModuleList(_convolution(width, width) for width in rising[1:])
        self.head = nn.Conv2d(rising[-1], classes, 1)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features, skips = 4 * image - 2, []
        for stage in self.encoder:
            skips.append(features)
            features = stage(features)
        for layer in self.context:
            features = features + layer(features)
        for narrow, layer in zip(self.narrowing, self.decoder, strict=True):
            skip = skips.pop()
            features = layer(skip + enlarge(narrow(features), skip))
        return self.head(features)

    def export(self, path: Path) -> None:
        torch.onnx.export(
            self.eval(),
            (torch.zeros(1, 3, 360, 480),),
            str(path),
            input_names=["image"],
            output_names=["logits"],
            dynamic_axes={"image": {2: "height", 3: "width"}, "logits": {2: "rows", 3: "columns"}},
            opset_version=13,
            dynamo=False,  # the newer exporter's files need a recent onnxruntime
        )


def enlarge(features: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(features, like.shape[-2:], mode="bilinear")


def _convolution(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
