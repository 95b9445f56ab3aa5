"""Pytest plugins. Each module has `plugin(payload, emit)`, which a job names and calls."""
