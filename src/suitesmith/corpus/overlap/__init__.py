"""Telling whether two pieces of code are the same, or one is a copy of the other."""
