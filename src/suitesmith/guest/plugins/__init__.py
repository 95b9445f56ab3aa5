"""Pytest plugins. A job names a module, and the worker calls its `plugin(payload, emit)`."""
