"""DIMACS CNF, and WCNF with and without a header."""
