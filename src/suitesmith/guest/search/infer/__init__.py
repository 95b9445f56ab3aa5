"""Inferring what arguments look like, from the code, its type hints, docstrings and tests."""
