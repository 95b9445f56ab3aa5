"""The host's half of the search: running it, and turning its cases into a test file."""
