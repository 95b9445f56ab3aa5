"""The search loop: its seed cases, its archive of useful cases, and how it varies them."""
