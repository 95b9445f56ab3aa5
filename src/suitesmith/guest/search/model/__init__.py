"""Cases, and the facts about values, as plain data."""
