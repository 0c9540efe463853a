"""What the targets share whose programs are written as Python: JAX, PyTorch, TensorFlow and LiteRT."""
