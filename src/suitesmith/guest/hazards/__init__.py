"""Finding the tests that could change real files, or that depend on data which git ignores.

`footprint` is a pytest plugin. On the host, `suites/hazards.py` runs it and interprets its reports.
"""
