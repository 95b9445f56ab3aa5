"""Training LoRA adapters, and choosing among their checkpoints."""
