"""Fetching and filtering code, to build the held-out pool and the training data."""
