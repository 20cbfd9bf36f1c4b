"""A classic constraint solver: real domains, no learning, restarts, and large neighbourhoods around the best solution.

It starts searching at once, and is strong where CP-SAT's Boolean encoding of tables and domains is large.
"""
