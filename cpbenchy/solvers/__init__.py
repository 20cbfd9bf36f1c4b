"""Engines, which take a Problem directly, and CPMpy's solvers, which take a model."""
