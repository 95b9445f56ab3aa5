"""Detecting duplicates and near copies of code."""
