"""Whole test files by self-debugging: draft, measure, repair the worst defect, and repeat."""
