"""The solver's whole state is one array `m` of records. A variable `x` or a propagator `p` is its record's address.

Compiled functions pay for each array that they are passed, in running and in compiling, and one array can be undone
by one trail.
"""

# The header. Regions are given by their first address.
(
    TRAIL,  # pairs of an address and its earlier content, up to the end of `m`
    TRAIL_TOP,
    IS_FULL,  # the trail has overflowed, and nothing can be trusted any more
    QUEUE_LENGTH,
    CHEAP_QUEUE,  # of the propagators to run
    COSTLY_QUEUE,  # of those that wait until the cheap ones are done
    RUNNING,  # the propagator
    EPOCH,  # changes at each decision and each undoing
    DECISIONS,
    DECISIONS_END,
    SCRATCH,
    ORDER,  # the instance's own variables, and then the others
    ORDER_OTHERS,
    ORDER_END,
    FIRST_OPEN,  # all before it in the order are fixed
    OPEN_COUNT,  # of the instance's own variables
    COST,  # the variable to minimise
    WORK,  # propagations so far, as a clock that is the same in each run
    MOST_WORK,  # beyond it, each propagation fails, and the dive proves nothing
    COVERED,  # the share of its tree that the last dive has refuted, in parts of `WHOLE`
    VARIABLES,
) = range(21)
WHOLE = 1 << 60

# A decision. `REST` is the share of the tree that is left to its refutation.
TRAIL_THEN, DECIDED, CHOSEN, REST, DECISION_WIDTH = range(5)

# A queue: a ring whose length is a power of two, with counts of what has been taken and put.
TAKEN, PUT, RING = range(3)

# A variable. A value is in its domain if it lies within the bounds, and has its bit set in case there are bits.
(
    LOW,
    HIGH,
    SIZE,
    SAVED,  # the epoch in which those three were last put on the trail
    BITS,
    ORIGIN,  # the value of the first bit
    ON_FIXING,  # its watchers, as pairs of a propagator and the coefficient in a running sum; in three parts
    ON_BOUNDS,
    ON_CHANGE,
    WATCHERS_END,
    IS_OWN,
    REASON,  # the propagator that last changed it
    WEIGHT,  # grows with the failures that it takes part in
    PHASE,  # the value to try first
    DIRECTION,  # in which the objective wants it to go: -1, 0 or 1
    VARIABLE_WIDTH,
) = range(16)

# A propagator: these fields, its variables, and then data of its kind.
KIND, IS_QUEUED, IS_RETIRED, QUEUE, ARITY, SCOPE = range(6)
CLAUSE, MEMBER, SUM, TABLE, CONFLICTS, MAXIMUM, PRODUCT, QUOTIENT, REMAINDER, ALL_DIFFERENT, ARC, RELAY = range(12)
CUMULATIVE = 12

# A cumulative's scope is its capacity, and then these variables of each task. Its data have as many words for each
# task: its demand, and the value of `PRESENCE` that makes it present.
START, LENGTH, END, PRESENCE, TASK_WIDTH = range(5)

# A sum's data: these fields, a coefficient for each term, the wanted value of each condition, and then how wide
# each term is at first. The widest come first.
LEAST, MOST, TERMS, OFFSET, INTERVALS, INTERVALS_END, COEFFICIENTS = range(7)
LONG_SUM = 8  # from this many terms on, `LEAST` and `MOST` are kept up to date, and not computed anew

# A value in a table's column, with the words of the bit set of its tuples: pairs of a position and a word.
VALUE, WORDS, WORDS_END, RESIDUE, ENTRY_WIDTH = range(5)

# A node of a circuit. The first two are for a node at one end of a path. Its arcs are their propagators.
OTHER_END, PATH_LENGTH, ARCS, ARCS_END, NODE_WIDTH = range(5)
