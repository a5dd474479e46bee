"""Running an ONNX file and reading its outputs."""
