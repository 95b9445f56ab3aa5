"""The search for test inputs. It runs inside the sandbox, as the body of one pytest test.

`docs/search.md` has a map of this package. `module_search` is its entry point.
"""
