"""Where code comes from, and which of it is kept: held-out pools and training data."""
