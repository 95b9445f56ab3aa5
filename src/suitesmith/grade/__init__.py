"""From a model's reply to a score, at each level of the harness."""
