"""Language models write pytest suites, execution proves them, and mutants measure them."""

__version__ = "0.1.0"
