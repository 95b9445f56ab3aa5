"""The search loop: where it starts, what it keeps, and how it varies a case."""
