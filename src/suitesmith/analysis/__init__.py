"""Statistics, and the pages, tables and cards that show them."""
