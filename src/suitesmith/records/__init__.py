"""The typed rows that pass between stages, and how they are read and written."""
