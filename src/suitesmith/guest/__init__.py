"""The code that runs inside the sandbox.

The user's interpreter loads this package by path, under another name. So it uses relative
imports, needs only the standard library and pytest, and speaks JSON.
"""
