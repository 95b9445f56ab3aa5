"""Live results: written as a careful person would write them in a test, and compared as it would.

Each kind of result has one class in `forms/`, which does both. Text that calls a constructor is
evaluated and compared with the value before it is offered, so this package belongs in the sandbox.
"""
