"""What the code, its hints, its docstrings and its tests say about arguments."""
