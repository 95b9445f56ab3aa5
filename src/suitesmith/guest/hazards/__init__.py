"""Finding the tests that could change real files, or that depend on data which git ignores.

`suites/hazards.py` on the host runs `footprint`, a pytest plugin, and says what its reports mean.
"""
