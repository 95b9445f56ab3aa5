"""Writing runtime values as a test's expected values, and comparing them as that test would.

Each kind of value has one class in `forms/`, which does both. Text that calls a constructor is
evaluated to check that it equals the value, so this package must run in the sandbox.
"""
