"""Operators and catalogues: source in, mutants out, nothing executed."""

from suitesmith.mutants.catalogues import CATALOGUES, Catalogue, iter_mutants, mutate
from suitesmith.mutants.pragmas import ignored_lines
from suitesmith.mutants.text import parse

__all__ = ["CATALOGUES", "Catalogue", "ignored_lines", "iter_mutants", "mutate", "parse"]
