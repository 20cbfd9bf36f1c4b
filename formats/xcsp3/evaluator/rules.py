"""What each constraint demands. A rule yields the faults that it finds, in words."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, groupby, islice, pairwise
from operator import mul

from cpbenchy.formats.xcsp3.evaluator.constraint import Constraint, Requirement
from cpbenchy.formats.xcsp3.evaluator.operators import COMPARISONS, product
from cpbenchy.formats.xcsp3.instance import CONSTANT, VARIABLE
from cpbenchy.problem.domain import union
from cpbenchy.support.errors import Unsupported

Faults = Iterator[str]


def _meets(what: str, value: int, requirement: Requirement) -> Faults:
    if not requirement.holds(value):
        yield f"{what} is {value}, not {requirement}"


def _weighted(values: Iterable[int], weights: Iterable[int]) -> int:
    return sum(map(mul, values, weights))


def _rows_and_columns(matrix: list[list[int]]) -> tuple[list[list[int]], list[list[int]]]:
    return matrix, [list(column) for column in zip(*matrix, strict=True)]


def _ranked(positions: list[int], rank: str) -> list[int]:
    return {"any": positions, "first": positions[:1], "last": positions[-1:]}[rank]


def _repeats(items: Iterable[Hashable], excepted: Iterable[Hashable] = ()) -> Faults:
    seen, free = set(), set(excepted)
    for item in items:
        if item in seen and item not in free:
            yield f"{item} occurs more than once"
        seen.add(item)


def intension(c: Constraint) -> Faults:
    if c["function"] != [1]:
        yield f"its value is {c['function'][0]}"


def extension(c: Constraint) -> Faults:
    if "supports" in c and c["list"] not in c["supports"]:
        yield "the tuple is not among the supports"
    if "conflicts" in c and c["list"] in c["conflicts"]:
        yield "the tuple is among the conflicts"


def regular(c: Constraint) -> Faults:
    if c["transitions"].reached(c["start"][0], c["list"]).isdisjoint(c["final"]):
        yield "the values lead to no final state"


def mdd(c: Constraint) -> Faults:
    diagram = c["transitions"]
    if not diagram.reached(diagram.root, c["list"]):
        yield "the values are no path from the root"


def all_different(c: Constraint) -> Faults:
    excepted = c.get("except", ())
    if "matrix" in c:
        for line in chain(*_rows_and_columns(c["matrix"])):
            yield from _repeats(line, excepted)
    elif len(c.all("list")) > 1:
        yield from _repeats(map(tuple, c.all("list")), map(tuple, excepted))
    else:
        yield from _repeats(c["list"], excepted)


def all_equal(c: Constraint) -> Faults:
    """The checker refuses a list whose values are all excepted."""
    items = map(tuple, c.all("list")) if len(c.all("list")) > 1 else c["list"]
    if (count := len(set(items) - set(c.get("except", ())))) != 1:
        yield f"there are {count} distinct values"


def ordered(c: Constraint) -> Faults:
    lengths = c.get("lengths", [0] * (len(c["list"]) - 1))
    for i, ((a, b), length) in enumerate(zip(pairwise(c["list"]), lengths, strict=True)):
        if not COMPARISONS[c["operator"]](a + length, b):
            yield f"{c['operator']}({a + length},{b}) fails after item {i}"


def lex(c: Constraint) -> Faults:
    for lists in _rows_and_columns(c["matrix"]) if "matrix" in c else [c.all("list")]:
        for a, b in pairwise(lists):
            if not COMPARISONS[c["operator"]](a, b):
                yield f"{c['operator']}({a},{b}) fails"


def precedence(c: Constraint) -> Faults:
    """A value may first occur only after the value before it has occurred."""
    values = c["values"] if "values" in c else _values_of_domains(c)
    first = {value: i for i, value in reversed(list(enumerate(c["list"])))}
    for earlier, later in pairwise(values):
        if later in first and not (earlier in first and first[earlier] < first[later]):
            yield f"{later} occurs before any {earlier}"
    marks = [c.batch.attributes, *(part.attributes for part in c.batch.parts)]
    if any(attributes.get("covered") == "true" for attributes in marks):
        yield from (f"{value} does not occur" for value in values if value not in first)


def _values_of_domains(c: Constraint) -> list[int]:
    intervals: set[tuple[int, int]] = set()
    for term in c.batch["list"][c.row].tolist():
        if term & 3 == VARIABLE:
            intervals.update(c.instance.domains[c.instance.domain_indices[(term >> 2) - 1]])
        elif term & 3 == CONSTANT:
            intervals.add((term >> 2, term >> 2))
        else:
            raise Unsupported("<precedence> on expressions without <values>")
    # Domains may be huge. One of the first n + 1 values is absent from a list of n, and that decides for the rest.
    values = chain.from_iterable(range(low, high + 1) for low, high in union(intervals))
    return sorted({*islice(values, len(c["list"]) + 1), *c["list"]})


def sum_(c: Constraint) -> Faults:
    total = _weighted(c["list"], c["coeffs"]) if "coeffs" in c else sum(c["list"])
    return _meets("the sum", total, c["condition"])


def count(c: Constraint) -> Faults:
    wanted = set(c["values"])
    return _meets("the count", sum(value in wanted for value in c["list"]), c["condition"])


def n_values(c: Constraint) -> Faults:
    return _meets("the number of values", len(set(c["list"]) - set(c.get("except", ()))), c["condition"])


def cardinality(c: Constraint) -> Faults:
    counts = Counter(c["list"])
    for value, occurs in zip(c["values"], c["occurs"], strict=True):
        yield from _meets(f"the count of {value}", counts[value], Requirement("in", [occurs]))
    if c.batch.attribute("values", "closed", "false") == "true":
        yield from (f"{value} is not among the values" for value in counts.keys() - set(c["values"]))


def _extremum(c: Constraint) -> tuple[int, list[int]]:
    """The least or greatest value, and its positions."""
    best = min(c["list"]) if c.batch.name.startswith("minimum") else max(c["list"])
    return best, [i for i, value in enumerate(c["list"]) if value == best]


def extremum(c: Constraint) -> Faults:
    best, positions = _extremum(c)
    if "index" in c:
        rank = c.batch.attribute("index", "rank", "any")
        if c["index"][0] - c.start_index() not in _ranked(positions, rank):
            yield f"the index {c['index'][0]} is not that of {best} with rank {rank}"
    if "condition" in c:
        yield from _meets(f"the {c.batch.name}", best, c["condition"])


def extremum_arg(c: Constraint) -> Faults:
    best, positions = _extremum(c)
    positions = _ranked(positions, c.batch.attributes.get("rank", "any"))
    if not any(map(c["condition"].holds, positions)):
        yield f"{best} is at {positions}, not {c['condition']}"


def element(c: Constraint) -> Faults:
    wanted = c["condition"] if "condition" in c else Requirement("eq", [(c["value"][0], c["value"][0])])
    if "matrix" in c:
        i = c["index"][0] - int(c.batch.attribute("matrix", "startRowIndex", "0"))
        j = c["index"][1] - int(c.batch.attribute("matrix", "startColIndex", "0"))
        if 0 <= i < len(c["matrix"]) and 0 <= j < len(c["matrix"][i]):
            yield from _meets("the cell", c["matrix"][i][j], wanted)
        else:
            yield f"the index {c['index']} is outside the matrix"
    elif "reifiedBy" in c:
        if c["reifiedBy"] != [any(map(wanted.holds, c["list"]))]:
            yield f"the reifying variable is {c['reifiedBy'][0]}, which is not whether an item is {wanted}"
    elif "index" not in c:
        if not any(map(wanted.holds, c["list"])):
            yield f"no item is {wanted}"
    elif not 0 <= (i := c["index"][0] - c.start_index()) < len(c["list"]):
        yield f"the index {c['index'][0]} is outside the list"
    else:
        yield from _meets(f"item {c['index'][0]}", c["list"][i], wanted)
        rank = c.batch.attribute("index", "rank", "any")
        if any(map(wanted.holds, {"any": [], "first": c["list"][:i], "last": c["list"][i + 1 :]}[rank])):
            yield f"item {c['index'][0]} is not the {rank} that is {wanted}"


def channel(c: Constraint) -> Faults:
    if "value" in c:
        ones = [i for i, value in enumerate(c["list"], c.start_index()) if value == 1]
        if ones != c["value"]:
            yield f"the ones are at {ones}, and the value is {c['value'][0]}"
        return
    # A single list is channelled with itself.
    back = dict(enumerate(c.all("list")[-1], c.start_index(-1)))
    for i, j in enumerate(c["list"], c.start_index()):
        if back.get(j) != i:
            yield f"item {i} points to {j}, which does not point back"


def stretch(c: Constraint) -> Faults:
    if "patterns" in c:  # the specification allows the listed successions, and the checker forbids them
        raise Unsupported("<patterns> in <stretch>")
    widths = dict(zip(c["values"][::-1], c["widths"][::-1], strict=True))  # the first entry of a value counts
    for value, run in groupby(c["list"]):
        if value in widths:
            yield from _meets(f"a stretch of {value}", len(list(run)), Requirement("in", [widths[value]]))
        else:
            yield f"{value} is not among the values"


def no_overlap(c: Constraint) -> Faults:
    """Of any two boxes, one ends before the other starts in some dimension."""
    origins, lengths = c["origins"], c["lengths"]
    if not isinstance(origins[0], list):
        origins, lengths = [[origin] for origin in origins], [[length] for length in lengths]
    zero_ignored = c.batch.attributes.get("zeroIgnored", "true") == "true"
    boxes = sorted(
        ([(start, start + length) for start, length in zip(corner, sides, strict=True)], i)
        for i, (corner, sides) in enumerate(zip(origins, lengths, strict=True))
        if not (zero_ignored and 0 in sides)
    )
    for position, (box, i) in enumerate(boxes):
        for later in range(position + 1, len(boxes)):
            other, j = boxes[later]
            if box[0][1] <= other[0][0]:
                break  # the rest start later still
            if not any(a[1] <= b[0] or b[1] <= a[0] for a, b in zip(box, other, strict=True)):
                yield f"items {i} and {j} overlap"


def cumulative(c: Constraint) -> Faults:
    """The condition holds from the least origin up to and including the greatest end, as in the checker."""
    ends = [origin + length for origin, length in zip(c["origins"], c["lengths"], strict=True)]
    for i, (end, given) in enumerate(zip(ends, c.get("ends", ends), strict=True)):
        if end != given:
            yield f"task {i} ends at {end}, not {given}"
    changes = Counter({min(c["origins"]): 0} if min(c["origins"]) <= max(ends) else {})
    for origin, end, height in zip(c["origins"], ends, c["heights"], strict=True):
        if origin < end:
            changes[origin] += height
            changes[end] -= height
    load = 0
    for time in sorted(changes):
        load += changes[time]
        yield from _meets(f"the load at time {time}", load, c["condition"])


def bin_packing(c: Constraint) -> Faults:
    """One condition is for the bins in use. A list is for the bins from 0 on, and leaves any other bin free."""
    loads: Counter[int] = Counter()
    for bin_, size in zip(c["list"], c["sizes"], strict=True):
        loads[bin_] += size
    listed = [
        *c.all("conditions"),
        *(Requirement("le", [(limit, limit)]) for limit in c.get("limits", ())),
        *(Requirement("eq", [(load, load)]) for load in c.get("loads", ())),
    ]
    by_bin = dict.fromkeys(loads, c["condition"]) if "condition" in c else dict(enumerate(listed))
    for bin_, requirement in by_bin.items():
        yield from _meets(f"the load of bin {bin_}", loads[bin_], requirement)


def knapsack(c: Constraint) -> Faults:
    for tag, requirement in zip(("weights", "profits"), c.all("condition"), strict=True):
        yield from _meets(f"the sum of {tag}", _weighted(c["list"], c[tag]), requirement)


def flow(c: Constraint) -> Faults:
    """What leaves a node less what enters it is its balance. The first balance is that of the least node."""
    net: Counter[int] = Counter()
    for (source, target), amount in zip(c["arcs"], c["list"], strict=True):
        net[source] += amount
        net[target] -= amount
    balances = dict(enumerate(c["balance"], min(net)))
    if not net.keys() <= balances.keys():
        raise Unsupported("<flow> with a node that has no balance")
    for node, balance in balances.items():
        if net[node] != balance:
            yield f"the balance of node {node} is {net[node]}, not {balance}"
    if "weights" in c:
        yield from _meets("the cost", _weighted(c["list"], c["weights"]), c["condition"])


def instantiation(c: Constraint) -> Faults:
    for i, (value, given) in enumerate(zip(c["list"], c["values"], strict=True)):
        if given is not None and value != given:
            yield f"item {i} is {value}, not {given}"


def circuit(c: Constraint) -> Faults:
    """The nodes that are not their own successor form one cycle, and there are some."""
    successors = {i: j for i, j in enumerate(c["list"], c.start_index()) if i != j}
    size = len(successors)
    if not size:
        yield "every node is its own successor"
        return
    node = start = min(successors)
    while node in successors:
        node = successors.pop(node)
    if node != start:
        yield f"the path from node {start} does not return to it"
    elif successors:
        yield f"the cycle through node {start} misses node {min(successors)}"
    if c.get("size", [size]) != [size]:
        yield f"the cycle has {size} nodes, not {c['size'][0]}"


def clause(c: Constraint) -> Faults:
    if 1 not in c["list"]:
        yield "no literal is true"


RULES: dict[str, Callable[[Constraint], Faults]] = {
    "intension": intension,
    "extension": extension,
    "regular": regular,
    "mdd": mdd,
    "allDifferent": all_different,
    "allEqual": all_equal,
    "ordered": ordered,
    "lex": lex,
    "precedence": precedence,
    "sum": sum_,
    "count": count,
    "nValues": n_values,
    "cardinality": cardinality,
    "minimum": extremum,
    "maximum": extremum,
    "minimumArg": extremum_arg,
    "maximumArg": extremum_arg,
    "element": element,
    "channel": channel,
    "stretch": stretch,
    "noOverlap": no_overlap,
    "cumulative": cumulative,
    "binPacking": bin_packing,
    "knapsack": knapsack,
    "flow": flow,
    "instantiation": instantiation,
    "circuit": circuit,
    "clause": clause,
}

OBJECTIVES: dict[str, Callable[[list[int]], int]] = {
    "expression": lambda values: values[0],
    "sum": sum,
    "product": lambda values: product(*values),
    "minimum": min,
    "maximum": max,
    "nValues": lambda values: len(set(values)),
}


def objective(c: Constraint) -> int:
    """Coefficients apply first, whatever the type."""
    values = list(map(mul, c["list"], c["coeffs"])) if "coeffs" in c else c["list"]
    return OBJECTIVES[c.batch.attributes.get("type", "expression")](values)
