"""Language models write pytest suites, execution proves them, and mutants measure them."""
