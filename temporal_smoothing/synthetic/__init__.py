"""Rendered stereo drives on streets, indoors and off-road, with exact ground truth."""

from pathlib import Path

from temporal_smoothing.synthetic.drive import Drive, Frame
from temporal_smoothing.synthetic.parts import CLASSES

# A small ONNX segmenter of CLASSES, fitted on varied drives by `learning/classifiers.py`.
CLASSIFIER = Path(__file__).with_name("classifier.onnx")

__all__ = ["CLASSES", "CLASSIFIER", "Drive", "Frame"]
