"""Language models: prompts, generation back ends and training."""
