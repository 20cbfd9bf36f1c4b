"""Global constraints as their documentation defines them, and odd arguments for them.

A signature has a letter for each argument:

    x, o, b, s   a variable: an integer, an optional one, a Boolean, a set
    X, O, B, S   an array of those
    m, N         a variable that is not negative, and an array of those
    k, n, p      a constant: any, one that is not negative, a positive one
    K, W         an array of any constants, or of those that are not negative
    v            a constant set

Arrays have one length, but those after a `|` have another.
"""

import random
import re
from itertools import combinations, pairwise, product


def present(values):
    return [value for value in values if value is not None]


def differ(values):
    return all(a != b for a, b in combinations(values, 2))


def counts(x, cover):
    return [sum(value in one if isinstance(one, frozenset) else value == one for one in x) for value in cover]


def within(x, cover, lows, highs):
    return all(low <= count <= high for low, count, high in zip(lows, counts(x, cover), highs, strict=True))


def precedes(s, t, x):
    return t not in x or s in x[: x.index(t)]


def set_precedes(s, t, x):
    return next((s in one for one in x if (s in one) != (t in one)), True)


def cumulative(starts, durations, demands, capacity):
    tasks = [task for task in zip(starts, durations, demands, strict=True) if task[0] is not None]
    loads = [sum(r for s, d, r in tasks if s <= time < s + d) for time, _, _ in tasks]
    return not starts or max(loads, default=0) <= capacity


def inverse(f, g):
    return all(
        value is None or (1 <= value <= len(b) and b[value - 1] == place)
        for a, b in ((f, g), (g, f))
        for place, value in enumerate(a, 1)
    )


def load(bins, weights, one):
    return sum(weight for where, weight in zip(bins, weights, strict=True) if where == one)


def ordered(relation):
    return lambda x: all(relation(a, b) for a, b in pairwise(present(x)))


_DIAGRAM = "3, [1, 2, 2], 4, [1, 1, 2, 3], [{0, 1}, {1}, {1}, {-1, 0}]"  # nodes, levels, edges, sources, labels
MEANINGS = {
    **{f"all_different({x})": lambda x: differ(present(x)) for x in "XOS"},
    "alldifferent_except_0(X)": lambda x: differ([one for one in x if one]),
    "alldifferent_except(X,v)": lambda x, v: differ([one for one in x if one not in v]),
    **{f"all_equal({x})": lambda x: len(set(x)) < 2 for x in "XS"},
    "all_disjoint(S)": lambda x: not any(a & b for a, b in combinations(x, 2)),
    "among(x,X,v)": lambda n, x, v: n == sum(one in v for one in x),
    "at_most1(S)": lambda x: all(len(a & b) < 2 for a, b in combinations(x, 2)),
    "count_eq(X,x,x)": lambda x, y, c: c == x.count(y),
    "count_geq(X,x,x)": lambda x, y, c: c >= x.count(y),
    "count_lt(X,k,k)": lambda x, y, c: c < x.count(y),
    "count_neq(X,k,x)": lambda x, y, c: c != x.count(y),
    "count_leq(X,k,x)": lambda x, y, c: c <= x.count(y),
    "count_gt(X,x,k)": lambda x, y, c: c > x.count(y),
    "count_eq(X,k,x)": lambda x, y, c: c == x.count(y),
    "x = count(X,k)": lambda c, x, y: c == x.count(y),
    "at_least(n,X,k)": lambda n, x, v: x.count(v) >= n,
    "at_most(n,X,k)": lambda n, x, v: x.count(v) <= n,
    "exactly(n,X,k)": lambda n, x, v: x.count(v) == n,
    "nvalue(x,X)": lambda n, x: n == len(set(x)),
    "member(X,x)": lambda x, y: y in x,
    "distribute(X,X|X)": lambda c, cover, x: c == counts(x, cover),
    **{f"global_cardinality({x}|K,N)": lambda x, cover, c: c == counts(x, cover) for x in "XOS"},
    **{f"global_cardinality({x}|K,K,W)": within for x in "XOS"},
    **{
        f"global_cardinality_closed({x}|K,N)": lambda x, cover, c: c == counts(x, cover) and {*present(x)} <= {*cover}
        for x in "XO"
    },
    **{
        f"global_cardinality_closed({x}|K,K,W)": lambda x, k, a, b: within(x, k, a, b) and {*present(x)} <= {*k}
        for x in "XO"
    },
    **{f"increasing({x})": ordered(lambda a, b: a <= b) for x in "XB"},
    **{f"decreasing({x})": ordered(lambda a, b: a >= b) for x in "XB"},
    **{f"strictly_increasing({x})": ordered(lambda a, b: a < b) for x in "XOB"},
    **{f"strictly_decreasing({x})": ordered(lambda a, b: a > b) for x in "XOB"},
    **{f"lex_less({x}|{x})": lambda x, y: x < y for x in "XB"},
    **{f"lex_lesseq({x}|{x})": lambda x, y: x <= y for x in "XB"},
    **{f"value_precede(k,k,{x})": precedes for x in "XO"},
    "value_precede(k,k,S)": set_precedes,
    **{f"value_precede_chain(K|{x})": lambda c, x: all(precedes(s, t, x) for s, t in pairwise(c)) for x in "XO"},
    "value_precede_chain(K|S)": lambda c, x: all(set_precedes(s, t, x) for s, t in pairwise(c)),
    "seq_precede_chain(X)": lambda x: all(precedes(t - 1, t, x) for t in x if t > 1),
    "sort(X,X)": lambda x, y: sorted(x) == y,
    "arg_sort(X,X)": lambda x, p: p == sorted(range(1, len(x) + 1), key=lambda i: x[i - 1]),
    "maximum_arg(X,x)": lambda x, i: bool(x) and i == x.index(max(x)) + 1,
    "minimum_arg(B,x)": lambda x, i: bool(x) and i == x.index(min(x)) + 1,
    "sliding_sum(k,k,p,X)": lambda a, b, n, x: all(a <= sum(x[i : i + n]) <= b for i in range(len(x) - n + 1)),
    "bin_packing(n,X,W)": lambda c, bins, w: all(load(bins, w, one) <= c for one in bins),
    "bin_packing_capa(W|X,W)": lambda c, bins, w: (
        all(1 <= one <= len(c) for one in bins) and all(load(bins, w, i) <= most for i, most in enumerate(c, 1))
    ),
    "bin_packing_load(N|X,W)": lambda c, bins, w: (
        all(1 <= one <= len(c) for one in bins) and c == [load(bins, w, i + 1) for i in range(len(c))]
    ),
    **{f"cumulative({x},N,W,n)": cumulative for x in "XO"},
    "cumulative(X,W,N,n)": cumulative,
    **{f"disjunctive({x},N)": lambda s, d: cumulative(s, d, [1] * len(s), 1) for x in "XO"},
    "cumulative(O,N,N,m)": cumulative,
    "disjunctive_strict(O,N)": lambda s, d: all(
        a + i <= b or b + j <= a for (a, i), (b, j) in combinations(zip(s, d, strict=True), 2) if None not in (a, b)
    ),
    "disjunctive([o, o, <>, o], [1, 2, 1, m])": lambda a, b, c, d: cumulative([a, b, c], [1, 2, d], [1, 1, 1], 1),
    "cumulative([<>, o, o], [1, 0, 2], [1, 2, m], m)": lambda a, b, r, c: cumulative([a, b], [0, 2], [2, r], c),
    # Index sets that do not start at 1, and empty arrays
    "bin_packing_load(array1d(-1..0, [m, m]), array1d(3..4, [x, x]), array1d(3..4, [n, n]))": lambda a, b, i, j, *w: (
        {i, j} <= {-1, 0} and [a, b] == [load([i, j], w, one) for one in (-1, 0)]
    ),
    "bin_packing_capa(array1d(0..1, [n, n]), array1d(3..4, [x, x]), array1d(3..4, [n, n]))": lambda a, b, i, j, *w: (
        {i, j} <= {0, 1} and load([i, j], w, 0) <= a and load([i, j], w, 1) <= b
    ),
    "lex_lesseq(array1d(0..2, [x, x, x]), array1d(5..6, [x, x]))": lambda *x: x[:3] <= x[3:],
    "global_cardinality(array1d(0..1, [x, x]), array1d(4..5, [k, k]), array1d(4..5, [m, m]))": lambda *x: (
        counts(x[:2], x[2:4]) == [*x[4:]]
    ),
    "global_cardinality([x], [1][1..0], [m][1..0])": lambda *_: True,
    "count_eq([x][1..0], x, m)": lambda _, __, c: c == 0,
    "count_geq([x][1..0], x, x)": lambda _, __, c: c >= 0,
    "among(m, [x][1..0], v)": lambda n, *_: n == 0,
    **{f"inverse({x}|{x})": inverse for x in "XO"},
    "symmetric_all_different(X)": lambda x: inverse(x, x),
    "inverse_in_range(X|X)": lambda f, g: inverse(
        *([one if 1 <= one <= len(b) else None for one in a] for a, b in ((f, g), (g, f)))
    ),
    "sum_set(K,K,s,x)": lambda v, w, x, total: total == sum(b for a, b in zip(v, w, strict=True) if a in x),
    "seq_precede_chain(S)": lambda x: all(
        max([0, *one]) <= max([0, *frozenset().union(*x[:i])]) + 1 for i, one in enumerate(x)
    ),
    f"mdd_nondet([x, x], {_DIAGRAM}, [2, 3, 0, 0])": lambda a, b: (a, b) in {(0, 1), (1, 1), (1, 0), (1, -1)},
    f"cost_mdd([x, x], {_DIAGRAM.replace('{0, 1}', '{0}')}, [k, k, k, k], [2, 3, 0, 0], x)": lambda a, b, *c: (
        c[4] == {(0, 1): c[0] + c[2], (1, 0): c[1] + c[3], (1, -1): c[1] + c[3]}.get((a, b))
    ),
    "cumulative([o, o, 6000], [m, m, 1], [2, 2, 1], 2)": lambda s, t, d, e: cumulative(
        [s, t, 6000], [d, e, 1], [2, 2, 1], 2
    ),
    "partition_set(S,v)": lambda x, v: sorted(member for one in x for member in one) == sorted(v),
    "s = array_union(S)": lambda s, x: s == frozenset().union(*x),
    "s = array2set(X)": lambda s, x: s == set(x),
    "s = array2set(O)": lambda s, x: s == set(present(x)),
}


def spelt(value):
    if isinstance(value, list | frozenset):
        return ("[{}]" if isinstance(value, list) else "{{{}}}").format(", ".join(map(spelt, value)))
    return "<>" if value is None else str(value).lower()


def drawn(signature, seed):
    """Declarations, a constraint, and whether that holds for each assignment of the variables."""
    draw, domains, declarations, arguments = random.Random(f"{signature}{seed}"), [], [], []
    lengths = [draw.choice([0, 1, 2, 2, 3]) for _ in range(2)]
    low = draw.choice([-3, -1, 0, 0, 1, 1])

    def scalar(letter):
        start = 0 if letter in "mnNW" else low
        if letter in "knpKW":
            return max(draw.randint(start, start + 2), 1 if letter == "p" else start)
        if letter == "v":
            return frozenset(draw.sample(range(low, low + 3), draw.randint(0, 3)))
        values = sorted(draw.sample(range(start, start + 3), draw.choice([1, 2, 2, 3]) if len(domains) < 5 else 1))
        kind = spelt(frozenset(values))
        if letter in "sS":
            kind = f"set of {spelt(frozenset(values[:2]))}"
            values = [frozenset(some) for size in range(3) for some in combinations(values[:2], size)]
        elif letter in "oO":
            kind, values = f"opt {kind}", [*values, None]
        elif letter in "bB":
            kind, values = "bool", [False, True]
        domains.append(values)
        declarations.append(f"var {kind}: v{len(domains)};")
        return f"v{len(domains)}"

    def argument(match):
        if match[0] == "|":
            lengths.pop()
            return ","
        letter = match[0]
        arguments.append([scalar(letter) for _ in range(lengths[-1])] if letter.isupper() else scalar(letter))
        if not letter.isupper():
            return spelt(arguments[-1])
        kind = {"O": "var opt int", "B": "var bool", "S": "var set of int", "K": "int", "W": "int"}.get(
            letter, "var int"
        )
        declarations.append(f"array [int] of {kind}: a{len(arguments)} = {spelt(arguments[-1])};")
        return f"a{len(arguments)}"

    def value_of(one, values):
        if isinstance(one, list):
            return [value_of(item, values) for item in one]
        return values[int(one[1:]) - 1] if isinstance(one, str) else one

    constraint = re.sub(r"\b[xobsmXOBSNknpKWv]\b|\|", argument, signature)
    truths = {values: MEANINGS[signature](*value_of(arguments, values)) for values in product(*domains)}
    return "\n".join(declarations), constraint, truths
