"""The search's data types: test cases, and the facts inferred about their arguments."""
