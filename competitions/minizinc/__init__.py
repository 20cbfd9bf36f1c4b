"""The MiniZinc Challenge."""
