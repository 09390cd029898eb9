"""Random forests as ONNX models."""
