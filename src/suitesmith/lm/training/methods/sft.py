"""The method `sft`: supervised training on the curated suites."""

from suitesmith.lm.training.methods.base import Method


class Sft(Method):
    needs_tests = True
    executes = False
