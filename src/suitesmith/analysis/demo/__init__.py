"""One function's way through the harness, as text for a terminal."""
