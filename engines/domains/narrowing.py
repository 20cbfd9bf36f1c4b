"""Changing domains and undoing that. A function that narrows one returns whether any value is left."""

from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from cpbenchy.engines.compiled import njit
from cpbenchy.engines.domains import memory as at
from cpbenchy.support.arrays import Ints


@njit
def _store(m: Ints, address: int, value: int) -> None:
    top = m[at.TRAIL_TOP]
    if top + 2 > len(m):
        m[at.IS_FULL] = 1
    else:
        m[top], m[top + 1], m[at.TRAIL_TOP] = address, m[address], top + 2
    m[address] = value


@njit
def _undo(m: Ints, top: int) -> None:
    for entry in range(m[at.TRAIL_TOP] - 2, top - 2, -2):
        m[m[entry]] = m[entry + 1]
    m[at.TRAIL_TOP] = top
    m[at.EPOCH] += 1


@njit
def _is_fixed(m: Ints, x: int) -> bool:
    return m[x + at.LOW] == m[x + at.HIGH]


@njit
def _has(m: Ints, x: int, value: int) -> bool:
    if value < m[x + at.LOW] or value > m[x + at.HIGH]:
        return False
    bit = value - m[x + at.ORIGIN]
    return m[x + at.BITS] == 0 or (m[m[x + at.BITS] + (bit >> 6)] >> (bit & 63)) & 1 != 0


@njit
def _at_least(m: Ints, x: int, value: int) -> int:
    """The first value from this one on. Past the last, something greater."""
    value = max(value, m[x + at.LOW])
    while m[x + at.BITS] and value <= m[x + at.HIGH]:
        bit = value - m[x + at.ORIGIN]
        word = m[m[x + at.BITS] + (bit >> 6)] >> (bit & 63)
        if word:
            return value + trailing_zeros(word)
        value += 64 - (bit & 63)
    return value


@njit
def _at_most(m: Ints, x: int, value: int) -> int:
    value = min(value, m[x + at.HIGH])
    while m[x + at.BITS] and value >= m[x + at.LOW]:
        bit = value - m[x + at.ORIGIN]
        word = m[m[x + at.BITS] + (bit >> 6)] << (63 - (bit & 63))
        if word:
            return value - leading_zeros(word)
        value -= 1 + (bit & 63)
    return value


@njit
def _count(m: Ints, x: int, low: int, high: int, removes: int) -> int:
    """The values in a range within the bounds."""
    if not m[x + at.BITS]:
        return high - low + 1
    first, last, count = low - m[x + at.ORIGIN], high - m[x + at.ORIGIN], 0
    while first <= last:
        address, end = m[x + at.BITS] + (first >> 6), min(last, first | 63)
        word = m[address] & (-1 << (first & 63)) & ~(-2 << (end & 63))
        if removes and word:
            _store(m, address, m[address] ^ word)
        while word:  # compilers know this as a population count
            word &= word - 1
            count += 1
        first = end + 1
    return count


@njit
def _wake(m: Ints, p: int) -> None:
    if not (m[p + at.IS_QUEUED] or m[p + at.IS_RETIRED]):
        queue = m[m[p + at.QUEUE]]
        m[queue + at.RING + (m[queue + at.PUT] & (m[at.QUEUE_LENGTH] - 1))], m[p + at.IS_QUEUED] = p, 1
        m[queue + at.PUT] += 1


@njit
def _update(m: Ints, x: int, low: int, high: int, size: int) -> None:
    """Also wakes the propagators that watch for such a change."""
    rise, fall = low - m[x + at.LOW], high - m[x + at.HIGH]
    if m[x + at.SAVED] != m[at.EPOCH]:
        m[x + at.SAVED] = m[at.EPOCH]
        for field in range(x + at.LOW, x + at.SAVED):
            _store(m, field, m[field])
    m[x + at.LOW], m[x + at.HIGH], m[x + at.SIZE], m[x + at.REASON] = low, high, size, m[at.RUNNING]
    if low == high and m[x + at.IS_OWN]:
        _store(m, at.OPEN_COUNT, m[at.OPEN_COUNT] - 1)
    first = m[x + (at.ON_FIXING if low == high else at.ON_BOUNDS if rise or fall else at.ON_CHANGE)]
    for watcher in range(first, m[x + at.WATCHERS_END], 2):
        p, coefficient = m[watcher], m[watcher + 1]
        if coefficient:
            data = p + at.SCOPE + m[p + at.ARITY]
            for field, change in (
                (at.LEAST, rise if coefficient > 0 else fall),
                (at.MOST, fall if coefficient > 0 else rise),
            ):
                if change:
                    _store(m, data + field, m[data + field] + coefficient * change)
        _wake(m, p)


@njit
def _narrow(m: Ints, x: int, low: int, high: int) -> bool:
    if low <= m[x + at.LOW] and high >= m[x + at.HIGH]:
        return True
    low, high = _at_least(m, x, low), _at_most(m, x, high)
    if low > high:
        return False
    _update(m, x, low, high, _count(m, x, low, high, 0))
    return True


@njit
def _remove(m: Ints, x: int, low: int, high: int) -> bool:
    """A variable without bits loses only values at its ends."""
    own_low, own_high = m[x + at.LOW], m[x + at.HIGH]
    if low > high:
        return True
    if low <= own_low or high >= own_high:
        return _narrow(m, x, high + 1 if low <= own_low else own_low, own_high if low <= own_low else low - 1)
    count = _count(m, x, low, high, 1) if m[x + at.BITS] else 0
    if count:
        _update(m, x, own_low, own_high, m[x + at.SIZE] - count)
    return True
