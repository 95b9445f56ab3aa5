"""Choosing which of the found cases become tests, and simplifying them."""
