"""A depth-first search that decides as the instance's phases ask.

The array `plan` describes the phases. Its records refer to each other by their positions in it.
"""

from typing import get_args

from cpbenchy.engines.compiled import NEVER, njit, random_below
from cpbenchy.engines.domains import memory as at
from cpbenchy.engines.domains.diving import EXHAUSTED, FOUND, GAVE_UP, _blame, _choose_variable, _propagate
from cpbenchy.engines.domains.narrowing import _count, _is_fixed, _narrow, _remove, _undo
from cpbenchy.problem.search import ValueChoice, VariableChoice
from cpbenchy.support.arrays import Ints

# The plan's header. The phases follow it.
TOP, PHASES_END, PHASES = range(3)  # `TOP` counts the branches on the stack
WHICH, VALUE, IS_OF_SETS, CANDIDATES, CANDIDATES_END, PHASE_WIDTH = range(6)
# A candidate is an integer variable, or the variables of a set from `FIRST` to `LAST`.
(
    FIRST,
    LAST,
    PARTS,  # pairs of ends: the intervals of an integer's declared domain, or each value of a set twice
    PARTS_END,
    SCOPES,  # pairs of a start and an end: where the variables of each of its constraints are listed
    SCOPES_END,
    IMPACT,  # a running mean of how many variables a decision on it has fixed, in parts of `_UNIT`
    CANDIDATE_WIDTH,
) = range(8)
# A branch that is still to be searched. It keeps or removes a range of values.
TRAIL_THEN, VARIABLE, LOW, HIGH, REMOVES, CANDIDATE, GOES_ON, BRANCH_WIDTH = range(8)

# In the order of `VariableChoice` and `ValueChoice`.
IN_ORDER, SMALLEST, LARGEST, LEAST_LOW, MOST_HIGH, REGRET, DEGREE, SMALLEST_DEGREE, WEIGHTED, BY_IMPACT = range(
    len(get_args(VariableChoice))
)
(
    LOWEST,
    HIGHEST,
    MEDIAN,
    MIDDLE,
    RANDOM,
    NOT_LOWEST,
    NOT_HIGHEST,
    NOT_MEDIAN,
    NOT_RANDOM,
    LOWER_HALF,
    UPPER_HALF,
    RANDOM_HALF,
    FIRST_INTERVAL,
    ASCENDING,
) = range(len(get_args(ValueChoice)))
_UNIT = 1024
_WINDOW = 200  # of the variables outside all phases that compete for a decision
_AUXILIARY = -1  # as the candidate of a branch: its variable is in no phase, and no solution shows it


@njit
def _count_up_to(m: Ints, plan: Ints, c: int, is_set: int, most: int) -> int:
    """The values of the candidate `c` that are at most `most`."""
    x, count = plan[c + FIRST], 0
    for part in range(plan[c + PARTS], plan[c + PARTS_END], 2):
        if is_set:
            count += plan[part] <= most and not _is_fixed(m, x)
            x += at.VARIABLE_WIDTH
        else:
            low, high = max(plan[part], m[x + at.LOW]), min(plan[part + 1], m[x + at.HIGH], most)
            count += _count(m, x, low, high, 0) if low <= high else 0
    return count


@njit
def _size(m: Ints, plan: Ints, c: int, is_set: int) -> int:
    x = plan[c + FIRST]
    # `SIZE` counts the holes too in a domain that is too wide for bits.
    return _count_up_to(m, plan, c, is_set, NEVER) if is_set or not m[x + at.BITS] else m[x + at.SIZE]


@njit
def _value_at(m: Ints, plan: Ints, c: int, is_set: int, rank: int) -> int:
    """The value with `rank` smaller ones."""
    low, high = plan[plan[c + PARTS]], plan[plan[c + PARTS_END] - 1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if _count_up_to(m, plan, c, is_set, middle) > rank else (middle + 1, high)
    return low


@njit
def _end(m: Ints, plan: Ints, c: int, is_set: int, is_upper: int) -> int:
    if is_set:
        return _value_at(m, plan, c, is_set, is_upper * (_size(m, plan, c, is_set) - 1))
    return m[plan[c + FIRST] + (at.HIGH if is_upper else at.LOW)]


@njit
def _degree(m: Ints, plan: Ints, c: int) -> int:
    """The candidate's constraints that have another open variable."""
    degree = 0
    for scope in range(plan[c + SCOPES], plan[c + SCOPES_END], 2):
        for place in range(plan[scope], plan[scope + 1]):
            if not (_is_fixed(m, plan[place]) or plan[c + FIRST] <= plan[place] <= plan[c + LAST]):
                degree += 1
                break
    return degree


@njit
def _rank(m: Ints, plan: Ints, c: int, is_set: int, which: int) -> tuple[int, float]:
    """The candidate with the least is chosen."""
    if which in (LEAST_LOW, MOST_HIGH):
        return _end(m, plan, c, is_set, 0) if which == LEAST_LOW else -_end(m, plan, c, is_set, 1), 0.0
    if which == BY_IMPACT:
        return -plan[c + IMPACT], 0.0
    size, degree = _size(m, plan, c, is_set), _degree(m, plan, c)
    if which == REGRET:
        return _end(m, plan, c, is_set, 0) - _value_at(m, plan, c, is_set, min(1, size - 1)), 0.0
    if which == WEIGHTED:
        for x in range(plan[c + FIRST], plan[c + LAST] + 1, at.VARIABLE_WIDTH):
            degree += m[x + at.WEIGHT] // 16 - 1
        return 0, size / degree
    return (0 if which == DEGREE else -size if which == LARGEST else size), float(-degree)


@njit
def _choose_candidate(m: Ints, plan: Ints, phase: int) -> int:
    """0 if all are fixed."""
    best, best_rank, is_set = 0, (NEVER, 0.0), plan[phase + IS_OF_SETS]
    for c in range(plan[phase + CANDIDATES], plan[phase + CANDIDATES_END], CANDIDATE_WIDTH):
        if _size(m, plan, c, is_set) if is_set else not _is_fixed(m, plan[c + FIRST]):
            if plan[phase + WHICH] == IN_ORDER:
                return c
            rank = _rank(m, plan, c, is_set, plan[phase + WHICH])
            if rank[0] < best_rank[0] or (rank[0] == best_rank[0] and rank[1] < best_rank[1]):
                best, best_rank = c, rank
    m[at.WORK] += (plan[phase + CANDIDATES_END] - plan[phase + CANDIDATES]) >> 6
    return best


@njit
def _choose_value(m: Ints, plan: Ints, random: Ints, c: int, is_set: int, how: int) -> int:
    """The value to assign or to exclude."""
    size = _size(m, plan, c, is_set)
    if how in (MEDIAN, NOT_MEDIAN):
        return _value_at(m, plan, c, is_set, (size - 1) // 2)
    if how in (RANDOM, NOT_RANDOM):
        return _value_at(
            m, plan, c, is_set, (random_below(random, 1 << 31) << 31 | random_below(random, 1 << 31)) % size
        )
    if how == MIDDLE:
        ends = _end(m, plan, c, is_set, 0) + _end(m, plan, c, is_set, 1)
        count = _count_up_to(m, plan, c, is_set, ends >> 1)
        below, above = _value_at(m, plan, c, is_set, count - 1), _value_at(m, plan, c, is_set, min(count, size - 1))
        return below if below + above >= ends else above
    return _end(m, plan, c, is_set, int(how in (HIGHEST, NOT_HIGHEST, UPPER_HALF)))


@njit
def _choose_split(m: Ints, plan: Ints, c: int, how: int) -> int:
    """The last value of the lower part."""
    x = plan[c + FIRST]
    low, high = m[x + at.LOW], m[x + at.HIGH]
    if how == FIRST_INTERVAL and _size(m, plan, c, 0) <= high - low:
        while low + 1 < high:  # up to `low` there is no hole, and up to `high` there is one
            middle = (low + high) >> 1
            is_whole = _count_up_to(m, plan, c, 0, middle) > middle - m[x + at.LOW]
            low, high = (middle, high) if is_whole else (low, middle)
        return low
    return min((low + high + (low + high < 0)) >> 1, high - 1)  # MiniZinc's division rounds towards zero


@njit
def _push(m: Ints, plan: Ints, stack: Ints, x: int, low: int, high: int, removes: int, c: int, goes_on: int) -> None:
    branch = plan[TOP] * BRANCH_WIDTH
    plan[TOP] += 1
    stack[branch + TRAIL_THEN], stack[branch + VARIABLE] = m[at.TRAIL_TOP], x
    stack[branch + LOW], stack[branch + HIGH], stack[branch + REMOVES] = low, high, removes
    stack[branch + CANDIDATE], stack[branch + GOES_ON] = c, goes_on


@njit
def _decide(m: Ints, plan: Ints, stack: Ints, random: Ints, c: int, is_set: int, how: int) -> None:
    x, removes = plan[c + FIRST], int(NOT_LOWEST <= how <= NOT_RANDOM)
    if not is_set and LOWER_HALF <= how <= FIRST_INTERVAL:
        low, high = -NEVER, _choose_split(m, plan, c, how)
        removes = random_below(random, 2) if how == RANDOM_HALF else int(how == UPPER_HALF)
    else:
        low = high = _choose_value(m, plan, random, c, is_set, how)
    if is_set:
        for part in range(plan[c + PARTS], plan[c + PARTS_END], 2):
            x += at.VARIABLE_WIDTH * (plan[part] < low)
        low = high = 1
    _push(m, plan, stack, x, low, high, 1 - removes, c, int(how == ASCENDING and not is_set))
    _push(m, plan, stack, x, low, high, removes, c, 0)


@njit
def _decide_in_a_phase(m: Ints, plan: Ints, stack: Ints, random: Ints) -> bool:
    """Returns whether any phase had an open variable."""
    for phase in range(PHASES, plan[PHASES_END], PHASE_WIDTH):
        c = _choose_candidate(m, plan, phase)
        if c:
            _decide(m, plan, stack, random, c, plan[phase + IS_OF_SETS], plan[phase + VALUE])
            return True
    return False


@njit
def _decide_freely(m: Ints, plan: Ints, stack: Ints) -> bool:
    """On a variable outside the phases. Returns whether one was open."""
    x = _choose_variable(m, _WINDOW)
    if x:
        low, high, is_rising = m[x + at.LOW], m[x + at.HIGH], int(m[x + at.DIRECTION] > 0)
        split = (low + high) >> 1 if not m[x + at.BITS] else high - 1 if is_rising else low
        for removes in 1 - is_rising, is_rising:
            _push(m, plan, stack, x, -NEVER, split, removes, 0 if m[x + at.IS_OWN] else _AUXILIARY, 0)
    return x != 0


@njit
def _take(m: Ints, plan: Ints, stack: Ints, most_cost: int) -> bool:
    """Enter the branch on top of the stack. Returns whether propagation leaves it open."""
    plan[TOP] -= 1
    branch = plan[TOP] * BRANCH_WIDTH
    x, low, high, c = stack[branch + VARIABLE], stack[branch + LOW], stack[branch + HIGH], stack[branch + CANDIDATE]
    removes = stack[branch + REMOVES]
    _undo(m, stack[branch + TRAIL_THEN])
    if not plan[TOP]:  # nothing before this will be undone
        m[at.TRAIL_TOP] = m[at.TRAIL]
    m[at.RUNNING], open_count = 0, m[at.OPEN_COUNT]
    if removes and not m[x + at.BITS] and m[x + at.LOW] < low and high < m[x + at.HIGH]:
        # Such a variable cannot lose an inner value, so the two sides become branches of their own.
        _push(m, plan, stack, x, -NEVER, high, 1, c, 0)
        high = NEVER
    is_open = _remove(m, x, low, high) if removes else _narrow(m, x, low, high)
    is_open = _propagate(m, is_open and _narrow(m, m[at.COST], -NEVER, most_cost))
    if c > 0:
        fixed = open_count - (m[at.OPEN_COUNT] if is_open else 0)
        plan[c + IMPACT] += (fixed * _UNIT - plan[c + IMPACT]) >> 2
    return is_open


@njit
def begin(m: Ints, plan: Ints, stack: Ints) -> bool:
    """Propagate at the root, and make it the one branch to search. Returns whether it is open."""
    m[at.MOST_WORK] = NEVER
    is_open = _propagate(m, 1)
    m[at.MOST_WORK], m[at.TRAIL_TOP] = NEVER - 1, m[at.TRAIL]
    _push(m, plan, stack, m[at.COST], -NEVER, NEVER, 0, 0, 0)
    return is_open


@njit
def is_stack_cramped(plan: Ints, stack: Ints) -> bool:
    return (plan[TOP] + 3) * BRANCH_WIDTH > len(stack)


@njit
def is_trail_cramped(m: Ints) -> bool:
    return 2 * m[at.TRAIL_TOP] > m[at.TRAIL] + len(m)


@njit
def skip_other_completions(plan: Ints, stack: Ints) -> None:
    """Drop the branches that differ from the last solution only in auxiliary variables."""
    while plan[TOP] and stack[(plan[TOP] - 1) * BRANCH_WIDTH + CANDIDATE] == _AUXILIARY:
        plan[TOP] -= 1


@njit
def go_on(m: Ints, plan: Ints, stack: Ints, random: Ints, most_cost: int, work: int) -> int:
    """Search until the next solution. It pauses with `GAVE_UP` after this much work, or for more room."""
    work += m[at.WORK]
    while plan[TOP]:
        if is_stack_cramped(plan, stack) or is_trail_cramped(m) or m[at.WORK] > work or m[at.IS_FULL]:
            return GAVE_UP
        m[at.WORK] += 1
        c, goes_on = stack[(plan[TOP] - 1) * BRANCH_WIDTH + CANDIDATE], stack[(plan[TOP] - 1) * BRANCH_WIDTH + GOES_ON]
        if not _take(m, plan, stack, most_cost):
            _blame(m, random)
        elif goes_on and not _is_fixed(m, plan[c + FIRST]):
            _decide(m, plan, stack, random, c, 0, ASCENDING)
        elif not (_decide_in_a_phase(m, plan, stack, random) or _decide_freely(m, plan, stack)):
            return FOUND
    return EXHAUSTED
