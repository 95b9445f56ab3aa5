"""Executing and tracing one case, in its surroundings (`givens/`) and on mutants."""
