"""LiteRT as a target."""
