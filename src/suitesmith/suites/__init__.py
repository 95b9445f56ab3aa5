"""Tools for the text of tests: editing, reading asserts, vacuity, flakiness and formatting."""
