"""The long-lived pytest process: it serves jobs, forks for each, and judges mutants."""
