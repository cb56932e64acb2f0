"""ONNX models and test folders as cases. Only `sources` loads without the onnx package."""
