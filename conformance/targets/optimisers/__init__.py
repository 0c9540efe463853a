"""Tools that rewrite an ONNX model, as targets."""
