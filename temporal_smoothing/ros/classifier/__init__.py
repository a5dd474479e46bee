"""The classifier node, which runs an ONNX segmenter."""
