"""Formulas that ask for one option from each of some lists, with no two in conflict, as colourings do.

Clause learning takes exponential time to count their options, and is a poor guide to their solutions.
"""
