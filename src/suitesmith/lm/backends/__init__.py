"""The back ends that generate text: transformers, mlx-lm or a model server."""
