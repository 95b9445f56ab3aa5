"""Running one case, with tracing or on a mutant, in its surroundings (see `givens/`)."""
