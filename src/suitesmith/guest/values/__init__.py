"""Writing runtime values as a test's expected values, and comparing them as that test would.

Each kind of result has one class in `forms/`, which does both. Text that calls a constructor is
evaluated and compared with the value before it is offered, so this package belongs in the sandbox.
"""
