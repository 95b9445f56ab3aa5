"""The search for tests, which runs whole inside the sandbox, as the body of one pytest test.

`docs/search.md` has a map of this package. `module_search` is its entry point.
"""
