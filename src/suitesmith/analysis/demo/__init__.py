"""The demo: one function followed through the harness, as text for a terminal."""
