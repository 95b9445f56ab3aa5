"""What turns requests into text: transformers, mlx-lm or a model server."""
