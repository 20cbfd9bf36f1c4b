"""XCSP3: the reader, the translation into a Problem, and an evaluator that shares no logic with it."""
