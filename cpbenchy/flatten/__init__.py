"""From expressions and global constraints to the few kinds that a Problem holds, for every format.

Each function takes arrays, and so states many constraints in one call: the last axis runs along a constraint's
list, and the axes before it count the constraints.
"""
