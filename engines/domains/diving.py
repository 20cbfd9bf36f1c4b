"""One depth-first search from the root, with a limit on its failures."""

from cpbenchy.engines.compiled import NEVER, njit, random_below
from cpbenchy.engines.domains import memory as at
from cpbenchy.engines.domains.narrowing import _at_least, _has, _is_fixed, _narrow, _remove, _store, _undo
from cpbenchy.engines.domains.propagators import _run
from cpbenchy.support.arrays import Ints

FOUND, EXHAUSTED, GAVE_UP, TOO_CHEAP = range(4)  # the last: propagation alone shows that nothing costs so little
PROFITABLE, LOWEST, HIGHEST, RANDOM = range(4)  # the value to try if the phase is gone
_MOST_BLAMED, _MOST_BLAMED_IN_ONE = 60, 20
_MOST_REFUSED_FIXINGS = 20


@njit
def _propagate(m: Ints, is_consistent: int) -> bool:
    """Empties the queues. After a failure, `RUNNING` is the propagator that failed."""
    while True:
        queue = m[at.CHEAP_QUEUE]
        if m[queue + at.TAKEN] == m[queue + at.PUT]:
            queue = m[at.COSTLY_QUEUE]
        if m[queue + at.TAKEN] == m[queue + at.PUT]:
            return is_consistent != 0
        p = m[queue + at.RING + (m[queue + at.TAKEN] & (m[at.QUEUE_LENGTH] - 1))]
        m[queue + at.TAKEN] += 1
        m[p + at.IS_QUEUED] = 0
        if is_consistent and not m[p + at.IS_RETIRED]:
            m[at.RUNNING] = p
            m[at.WORK] += 1
            if m[at.MOST_WORK] == NEVER:  # at the root, which is never undone
                m[at.TRAIL_TOP] = m[at.TRAIL]
            is_consistent = _run(m, p) and not m[at.IS_FULL] and m[at.WORK] <= m[at.MOST_WORK]


@njit
def _blame(m: Ints, random: Ints) -> None:
    """The variables of the failed constraint gain weight. An auxiliary one passes that on to those that set it."""
    suspects, count, done = m[at.SCRATCH], 1, 0
    m[suspects] = m[at.RUNNING]
    while done < count:
        p = m[suspects + done]
        done += 1
        arity = m[p + at.ARITY] if p else 0
        for i in range(min(arity, _MOST_BLAMED_IN_ONE)):
            x = m[p + at.SCOPE + (i if arity <= _MOST_BLAMED_IN_ONE else random_below(random, arity))]
            m[x + at.WEIGHT] += 16
            reason, is_new = m[x + at.REASON], not m[x + at.IS_OWN] and count < _MOST_BLAMED
            for known in range(count if is_new else 0):
                is_new &= m[suspects + known] != reason
            if is_new:
                m[suspects + count] = reason
                count += 1


@njit
def _choose_variable(m: Ints, window: int) -> int:
    """Among the next ones in the order, that with the smallest domain for its weight; 0 if all are fixed."""
    first = m[at.FIRST_OPEN]
    while first < m[at.ORDER_END] and _is_fixed(m, m[first]):
        first += 1
    _store(m, at.FIRST_OPEN, first)
    best, best_size, best_weight = 0, 1.0, 0.0
    end = min(first + window, m[at.ORDER_OTHERS] if first < m[at.ORDER_OTHERS] else m[at.ORDER_END])
    m[at.WORK] += (end - first) >> 4
    for place in range(first, end):
        x = m[place]
        if m[x + at.SIZE] > 1 and m[x + at.SIZE] * best_weight < best_size * m[x + at.WEIGHT]:
            best, best_size, best_weight = x, float(m[x + at.SIZE]), float(m[x + at.WEIGHT])
    return best


@njit
def _choose_value(m: Ints, x: int, random: Ints, style: int, keeps_phase: int) -> int:
    if keeps_phase and _has(m, x, m[x + at.PHASE]):
        return m[x + at.PHASE]
    low, high, direction = m[x + at.LOW], m[x + at.HIGH], m[x + at.DIRECTION]
    if style == RANDOM:
        return _at_least(m, x, low + random_below(random, min(high - low + 1, 1 << 30)))
    return high if style == HIGHEST or (style == PROFITABLE and direction > 0) else low


@njit
def _branch(m: Ints, x: int, value: int, is_refuted: int) -> bool:
    """A variable without bits cannot lose an inner value, so it is split there."""
    m[at.RUNNING] = 0
    high = value if m[x + at.BITS] or value == m[x + at.LOW] else NEVER
    return _propagate(m, _remove(m, x, value, high) if is_refuted else _narrow(m, x, value, high))


@njit
def dive(
    m: Ints,
    random: Ints,
    most_cost: int,
    kept: Ints,
    most_open: int,
    failures: int,
    work_each: int,
    patience: int,
    window: int,
    style: int,
    keeps_phase: int,
) -> int:
    """First the `kept` variables take their phases, as far as they can, until at most `most_open` are left open.

    After its `failures`, it goes on as long as the whole tree seems to take less work than `patience`.
    """
    _undo(m, m[at.TRAIL])
    m[at.MOST_WORK], m[at.COVERED] = NEVER, 0
    if not _propagate(m, 1):  # only the first time is there anything to do, and that is never undone
        return EXHAUSTED
    began = m[at.WORK]
    m[at.TRAIL_TOP], m[at.RUNNING], m[at.MOST_WORK] = m[at.TRAIL], 0, began + max(failures * work_each, patience)
    m[at.EPOCH] += 1
    if not _propagate(m, _narrow(m, m[at.COST], -NEVER, most_cost)):
        return TOO_CHEAP
    refusals = 0
    for x in kept:
        if m[at.OPEN_COUNT] <= most_open or refusals > _MOST_REFUSED_FIXINGS:
            break
        if not _is_fixed(m, x) and _has(m, x, m[x + at.PHASE]):
            top = m[at.TRAIL_TOP]
            m[at.EPOCH] += 1
            if not _propagate(m, _narrow(m, x, m[x + at.PHASE], m[x + at.PHASE])):
                _undo(m, top)
                refusals += 1

    decision, culprit, share = m[at.DECISIONS], 0, at.WHOLE
    while True:
        x = culprit if culprit and not _is_fixed(m, culprit) else _choose_variable(m, window)
        if not x:
            return FOUND
        if decision == m[at.DECISIONS_END]:
            return GAVE_UP
        value = _choose_value(m, x, random, style, keeps_phase)
        m[decision + at.TRAIL_THEN], m[decision + at.DECIDED], m[decision + at.CHOSEN] = m[at.TRAIL_TOP], x, value
        m[decision + at.REST] = share - share // m[x + at.SIZE]
        share -= m[decision + at.REST]
        m[at.EPOCH] += 1
        decision += at.DECISION_WIDTH
        is_consistent = _branch(m, x, value, 0)
        culprit = 0 if is_consistent else x  # the last one to fail is tried first, until it gets a value
        while not is_consistent:
            _blame(m, random)
            failures -= 1
            m[at.COVERED] += share
            if decision == m[at.DECISIONS]:
                return EXHAUSTED
            is_hopeless = failures < 0 and m[at.WORK] - began > m[at.COVERED] / at.WHOLE * patience
            if is_hopeless or m[at.IS_FULL] or m[at.WORK] > m[at.MOST_WORK]:
                return GAVE_UP
            decision -= at.DECISION_WIDTH
            _undo(m, m[decision + at.TRAIL_THEN])
            share = m[decision + at.REST]
            is_consistent = _branch(m, m[decision + at.DECIDED], m[decision + at.CHOSEN], 1)
