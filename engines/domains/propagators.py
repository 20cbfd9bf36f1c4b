"""A function for each kind of constraint. It gets the addresses of its scope and data, and says if it can hold.

Each is woken by its own changes too, so none has to reach a fixed point. On fixed variables each is exact.
"""

from cpbenchy.engines.compiled import NEVER, njit
from cpbenchy.engines.domains import memory as at
from cpbenchy.engines.domains.narrowing import _at_least, _has, _is_fixed, _narrow, _remove, _store, _wake
from cpbenchy.support.arrays import Ints

_MOST_VALUES, _MOST_PAIRS = 300, 1000  # to go through one by one


@njit
def _retire(m: Ints) -> bool:
    """The running constraint holds whatever comes."""
    _store(m, m[at.RUNNING] + at.IS_RETIRED, 1)
    return True


@njit
def _clause(m: Ints, scope: int, data: int) -> bool:
    """The data are the value that makes each literal true."""
    last = -1
    for i in range(data - scope):
        if not _is_fixed(m, m[scope + i]):
            if last >= 0:
                return True
            last = i
        elif m[m[scope + i] + at.LOW] == m[data + i]:
            return _retire(m)
    return last >= 0 and _narrow(m, m[scope + last], m[data + last], m[data + last])


@njit
def _member(m: Ints, scope: int, data: int) -> bool:
    """Under a condition, a variable is inside a range, or outside it. Most Booleans are defined so."""
    x, condition = m[scope], m[scope + 1]
    wanted, low, high, is_inside = m[data], m[data + 1], m[data + 2], m[data + 3]
    if _is_fixed(m, condition):
        if m[condition + at.LOW] != wanted:
            return _retire(m)
        return _narrow(m, x, low, high) if is_inside else _remove(m, x, low, high)
    if _at_least(m, x, low) > min(high, m[x + at.HIGH]):
        holds = not is_inside
    elif low <= m[x + at.LOW] and m[x + at.HIGH] <= high:
        holds = is_inside != 0
    else:
        return True
    return _retire(m) and (holds or _narrow(m, condition, 1 - wanted, 1 - wanted))


@njit
def _lowest_term(m: Ints, x: int, coefficient: int) -> int:
    return coefficient * m[x + (at.LOW if coefficient > 0 else at.HIGH)]


@njit
def _scaled_within(m: Ints, x: int, coefficient: int, low: int, high: int, removes: int) -> bool:
    """Keep the values whose multiples lie in the range, or remove them."""
    if coefficient < 0:
        coefficient, low, high = -coefficient, -high, -low
    if coefficient != 1:
        low, high = -(-low // coefficient), high // coefficient
    return _remove(m, x, low, high) if removes else _narrow(m, x, low, high)


@njit
def _keep_partnered(m: Ints, x: int, a: int, y: int, b: int, total: int) -> bool:
    """For `a * x + b * y = total`."""
    value = m[x + at.LOW]
    while m[x + at.SIZE] <= _MOST_VALUES and value <= m[x + at.HIGH]:
        rest = total - a * value
        is_partnered = _has(m, y, rest * b) if abs(b) == 1 else rest % b == 0 and _has(m, y, rest // b)
        if not (is_partnered or _remove(m, x, value, value)):
            return False
        value = _at_least(m, x, value + 1)
    return True


@njit
def _sum(m: Ints, scope: int, data: int) -> bool:
    terms, coefficients, condition = m[data + at.TERMS], data + at.COEFFICIENTS, -1
    for i in range(terms, data - scope):
        if not _is_fixed(m, m[scope + i]):
            if condition >= 0:
                return True
            condition = i
        elif m[m[scope + i] + at.LOW] != m[coefficients + i]:
            return _retire(m)

    least, most, open_count, one, other = m[data + at.LEAST], m[data + at.MOST], terms, 0, 0
    if terms < at.LONG_SUM:
        least, most, open_count = m[data + at.OFFSET], m[data + at.OFFSET], 0
        for i in range(terms):
            y, b = m[scope + i], m[coefficients + i]
            lowest, highest = _lowest_term(m, y, b), -_lowest_term(m, y, -b)
            least, most = least + lowest, most + highest
            if lowest != highest:
                open_count, one, other = open_count + 1, i, one
    first, last = m[data + at.INTERVALS], m[data + at.INTERVALS_END] - 2
    while first <= last and m[first + 1] < least:
        first += 2
    while first <= last and m[last] > most:
        last -= 2
    low, high = (max(m[first], least), min(m[last + 1], most)) if first <= last else (1, 0)
    if first == last and low == least and high == most:
        return _retire(m)

    x, a, z, c = m[scope + one], m[coefficients + one], m[scope + other], m[coefficients + other]
    rest = least - _lowest_term(m, x, a) if 1 <= open_count <= 2 else 0  # the sum of the fixed terms
    rest -= _lowest_term(m, z, c) if open_count == 2 else 0
    if condition >= 0:
        is_broken = low > high or (open_count == 1 and low == high and not _has(m, x, (low - rest) // a))
        unwanted = 1 - m[coefficients + condition]
        return not is_broken or _narrow(m, m[scope + condition], unwanted, unwanted)
    if low > high:
        return False
    slack, widths, wide = min(high - least, most - low), coefficients + data - scope, 0
    # From the bounds as they were: a variable that has two terms may have been narrowed for the first already.
    while wide < terms and m[widths + wide] > slack:
        y, b, noted = m[scope + wide], m[coefficients + wide], m[at.SCRATCH] + 2 * wide
        m[noted], m[noted + 1] = _lowest_term(m, y, b), -_lowest_term(m, y, -b)
        wide += 1
    m[at.WORK] += wide >> 3
    for i in range(wide):
        lowest, highest = m[m[at.SCRATCH] + 2 * i], m[m[at.SCRATCH] + 2 * i + 1]
        floor, ceiling = low - most + highest, high - least + lowest
        if highest - lowest > slack and not _scaled_within(m, m[scope + i], m[coefficients + i], floor, ceiling, 0):
            return False
    if open_count == 1:
        for interval in range(first, last, 2):
            if not _scaled_within(m, x, a, m[interval + 1] + 1 - rest, m[interval + 2] - 1 - rest, 1):
                return False
    elif open_count == 2 and low == high:
        return _keep_partnered(m, x, a, z, c, low - rest) and _keep_partnered(m, z, c, x, a, low - rest)
    return True


@njit
def _is_supported(m: Ints, entry: int, live: int) -> bool:
    if m[live + m[m[entry + at.RESIDUE]]] & m[m[entry + at.RESIDUE] + 1]:
        return True
    for pair in range(m[entry + at.WORDS], m[entry + at.WORDS_END], 2):
        if m[live + m[pair]] & m[pair + 1]:
            m[entry + at.RESIDUE] = pair
            return True
    return False


@njit
def _table(m: Ints, scope: int, data: int) -> bool:
    """Compact table. The data: each variable's size when last seen, the columns' limits, and the live tuples' bits."""
    arity, mask = data - scope, m[at.SCRATCH]
    columns, words, live = data + arity, m[data + 2 * arity + 1], data + 2 * arity + 2
    is_first, changes, changed = m[data] == 0, 0, -1
    for i in range(arity):
        x = m[scope + i]
        if m[x + at.SIZE] == m[data + i]:
            continue
        _store(m, data + i, m[x + at.SIZE])
        m[at.WORK] += (words + m[columns + i + 1] - m[columns + i]) >> 5
        for word in range(words):
            m[mask + word] = 0
        for entry in range(m[columns + i], m[columns + i + 1], at.ENTRY_WIDTH):
            if _has(m, x, m[entry + at.VALUE]):
                for pair in range(m[entry + at.WORDS], m[entry + at.WORDS_END], 2):
                    m[mask + m[pair]] |= m[pair + 1]
        any_left, has_lost = 0, False
        for word in range(words):
            left = m[live + word] & m[mask + word]
            any_left |= left
            if left != m[live + word]:
                has_lost = True
                _store(m, live + word, left)
        if not any_left:
            return False
        if has_lost:
            changes, changed = changes + 1, i
    for i in range(arity if changes or is_first else 0):
        x = m[scope + i]
        if not is_first and (_is_fixed(m, x) or (changes == 1 and i == changed and m[x + at.BITS])):
            continue
        is_seen, unsupported_from = m[x + at.SIZE] == m[data + i], -NEVER
        for entry in range(m[columns + i], m[columns + i + 1], at.ENTRY_WIDTH):
            value = m[entry + at.VALUE]
            if _has(m, x, value) and _is_supported(m, entry, live):
                if not _remove(m, x, unsupported_from, value - 1):
                    return False
                unsupported_from = value + 1
        if not _remove(m, x, unsupported_from, NEVER):
            return False
        if is_seen and m[x + at.SIZE] != m[data + i]:  # what it has removed itself kills no tuple
            _store(m, data + i, m[x + at.SIZE])
    return True


@njit
def _conflicts(m: Ints, scope: int, data: int) -> bool:
    """Waits until one variable is left. The data are where the tuples start and end."""
    arity, last = data - scope, 0
    open_count = 0
    for i in range(arity):
        if not _is_fixed(m, m[scope + i]):
            open_count, last = open_count + 1, i
    for row in range(m[data], m[data + 1] if open_count < 2 else 0, arity):
        i = 0
        while i < arity and (i == last or m[row + i] == m[m[scope + i] + at.LOW]):
            i += 1
        if i == arity and not _remove(m, m[scope + last], m[row + last], m[row + last]):
            return False
    return True


@njit
def _maximum(m: Ints, scope: int, data: int) -> bool:
    result, low, high = m[scope], -NEVER, -NEVER
    m[at.WORK] += (data - scope) >> 3
    candidates, candidate = 0, 0
    for place in range(scope + 1, data):
        x = m[place]
        if m[x + at.HIGH] > m[result + at.HIGH] and not _narrow(m, x, -NEVER, m[result + at.HIGH]):
            return False
        low, high = max(low, m[x + at.LOW]), max(high, m[x + at.HIGH])
        if m[x + at.HIGH] >= m[result + at.LOW]:
            candidates, candidate = candidates + 1, x
    if not _narrow(m, result, low, high):
        return False
    if candidates != 1:
        return True
    return _narrow(m, candidate, m[result + at.LOW], NEVER) and _keep_partnered(m, candidate, 1, result, -1, 0)


@njit
def _apply(kind: int, left: int, right: int) -> int:
    if kind == at.PRODUCT:
        return left * right
    quotient = abs(left) // right * (1 if left >= 0 else -1)
    return quotient if kind == at.QUOTIENT else left - quotient * right


@njit
def _operation(m: Ints, scope: int, kind: int) -> bool:
    result, left, right = m[scope], m[scope + 1], m[scope + 2]
    if not (kind == at.PRODUCT or _narrow(m, right, 1, NEVER)):
        return False
    low, high = NEVER, -NEVER
    if m[left + at.SIZE] > _MOST_PAIRS // m[right + at.SIZE]:
        for a in m[left + at.LOW], m[left + at.HIGH]:
            for b in m[right + at.LOW], m[right + at.HIGH]:
                low, high = min(low, _apply(kind, a, b)), max(high, _apply(kind, a, b))
        return kind == at.REMAINDER or _narrow(m, result, low, high)
    for x, y, is_left in (left, right, True), (right, left, False):
        a = m[x + at.LOW]
        while a <= m[x + at.HIGH]:
            b, is_supported = m[y + at.LOW], False
            while b <= m[y + at.HIGH] and (is_left or not is_supported):
                value = _apply(kind, a, b) if is_left else _apply(kind, b, a)
                if _has(m, result, value) and (x != y or a == b):
                    low, high, is_supported = min(low, value), max(high, value), True
                b = _at_least(m, y, b + 1)
                m[at.WORK] += b & 3 == 0
            if not (is_supported or _remove(m, x, a, a)):
                return False
            a = _at_least(m, x, a + 1)
    return _narrow(m, result, low, high)


@njit
def _all_different(m: Ints, scope: int, data: int) -> bool:
    """The data count the variables at the front of the scope, whose values the others have lost."""
    m[at.WORK] += (data - scope) >> 3
    for place in range(scope + m[data], data):
        x = m[place]
        if _is_fixed(m, x):
            value = m[x + at.LOW]
            for other in range(scope, data):
                if other != place and _has(m, m[other], value) and not _remove(m, m[other], value, value):
                    return False
            m[place], m[scope + m[data]] = m[scope + m[data]], x
            _store(m, data, m[data] + 1)
    return True


@njit
def _arc(m: Ints, scope: int, data: int) -> bool:
    """A chosen arc joins two paths, or closes the cycle. Other rows give each node one arc in and one out."""
    wanted, tail, head, cycle_length = m[data], m[data + 1], m[data + 2], m[data + 3]
    if not _is_fixed(m, m[scope]) or not _retire(m) or m[m[scope] + at.LOW] != wanted:
        return True
    first, last = m[tail + at.OTHER_END], m[head + at.OTHER_END]
    if first == head:
        return _narrow(m, cycle_length, m[head + at.PATH_LENGTH], m[head + at.PATH_LENGTH])
    length = m[tail + at.PATH_LENGTH] + m[head + at.PATH_LENGTH]
    for end, other_end in (first, last), (last, first):
        _store(m, end + at.OTHER_END, other_end)
        _store(m, end + at.PATH_LENGTH, length)
    if length >= m[cycle_length + at.LOW]:
        return True
    for arc in range(m[last + at.ARCS], m[last + at.ARCS_END], at.SCOPE + 5):
        unwanted = 1 - m[arc + at.SCOPE + 1]
        if m[arc + at.SCOPE + 3] == first and not _narrow(m, m[arc + at.SCOPE], unwanted, unwanted):
            return False
    return True


@njit
def _surely_runs(m: Ints, task: int, wanted: int, time: int) -> bool:
    is_present = _is_fixed(m, m[task + at.PRESENCE]) and m[m[task + at.PRESENCE] + at.LOW] == wanted
    return is_present and m[m[task + at.START] + at.HIGH] <= time < m[m[task + at.END] + at.LOW]


@njit
def _keep_out(m: Ints, task: int, wanted: int, begin: int, until: int) -> bool:
    """If the task is present, it does not run at any time from `begin` to just before `until`."""
    start, end, presence = m[task + at.START], m[task + at.END], m[task + at.PRESENCE]
    fits_before, fits_after = m[end + at.LOW] <= begin, m[start + at.HIGH] >= until
    if (fits_before and fits_after) or not m[m[task + at.LENGTH] + at.LOW]:
        return True
    if not (fits_before or fits_after):
        return _narrow(m, presence, 1 - wanted, 1 - wanted)
    if _has(m, presence, 1 - wanted):
        return True
    return _narrow(m, end, -NEVER, begin) if fits_before else _narrow(m, start, until, NEVER)


@njit
def _cumulative(m: Ints, scope: int, data: int) -> bool:
    """Timetabling. The load that is certain can rise only at the latest start of a task."""
    capacity, tasks, to_data = m[scope], range(scope + 1, data, at.TASK_WIDTH), data - scope - 1
    for first in tasks:
        begin, until, load = m[m[first + at.START] + at.HIGH], NEVER, 0
        if not _surely_runs(m, first, m[first + to_data + 1], begin):
            continue
        m[at.WORK] += (data - scope) >> 4
        for task in tasks:
            if _surely_runs(m, task, m[task + to_data + 1], begin):
                until, load = min(until, m[m[task + at.END] + at.LOW]), load + m[task + to_data]
        if not _narrow(m, capacity, load, NEVER):
            return False
        for task in tasks:
            demand, wanted = m[task + to_data], m[task + to_data + 1]
            is_too_much = load + demand > m[capacity + at.HIGH] and not _surely_runs(m, task, wanted, begin)
            if is_too_much and not _keep_out(m, task, wanted, begin, until):
                return False
    return True


@njit
def _run(m: Ints, p: int) -> bool:
    kind, scope = m[p + at.KIND], p + at.SCOPE
    data = scope + m[p + at.ARITY]
    if kind == at.MEMBER:
        return _member(m, scope, data)
    if kind == at.CLAUSE:
        return _clause(m, scope, data)
    if kind == at.SUM:
        return _sum(m, scope, data)
    if kind == at.RELAY:  # wakes the many watchers of one variable, once for all its changes so far
        m[at.WORK] += (m[data + 1] - m[data]) >> 3
        for watcher in range(m[data], m[data + 1]):
            _wake(m, m[watcher])
        return True
    if kind == at.TABLE:
        return _table(m, scope, data)
    if kind == at.CONFLICTS:
        return _conflicts(m, scope, data)
    if kind == at.MAXIMUM:
        return _maximum(m, scope, data)
    if kind == at.ALL_DIFFERENT:
        return _all_different(m, scope, data)
    if kind == at.CUMULATIVE:
        return _cumulative(m, scope, data)
    return _arc(m, scope, data) if kind == at.ARC else _operation(m, scope, kind)
