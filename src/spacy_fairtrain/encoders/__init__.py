"""Fetching and running pretrained encoders, with ONNX Runtime or torch."""
