"""Tiny XCSP3 instances of every form, and their solutions by brute force.

`FORMS` maps a name to a strategy for the text of an instance. Half of the instances keep to the shapes that
modelling tools write (variables only, or constants only, in each list), and the others mix anything the reader takes.
"""

import math
import tempfile
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from random import Random

from hypothesis import strategies as st

from cpbenchy.formats.xcsp3.evaluator import Evaluator, Violation
from cpbenchy.formats.xcsp3.reader import read_xcsp3

MAX_ASSIGNMENTS = 1500
ORDERS = ("le", "lt", "ge", "gt")
RANKS = (None, "any", "first", "last")
FLAGS = (None, "true", "false")
FORMS = {}
WRITERS = {}  # by the same names


def read_text(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "instance.xml")
        path.write_text(text, encoding="utf-8")
        return read_xcsp3(str(path))


def assignments(instance):
    """Every tuple of values, in the order of the variables."""
    domains = (instance.domains[i] for i in instance.domain_indices)
    return product(*([value for low, high in domain for value in range(low, high + 1)] for domain in domains))


def solutions(instance):
    """The cost of each solution, which is None without an objective."""
    evaluator, found = Evaluator(instance), {}
    evaluator._violation = lambda *_: Violation()  # the message would take longer than the check
    for values in assignments(instance):
        with suppress(Violation):
            found[values] = evaluator.evaluate((0, *values))
    return found


def tag(name, *content, **attributes):
    """An element. Content that is a list is spread out, and what is None is left out."""
    items = [item for piece in content for item in (piece if isinstance(piece, list) else [piece])]
    written = "".join(f' {key}="{value}"' for key, value in attributes.items() if value is not None)
    return f"<{name}{written}> {' '.join(str(item) for item in items if item is not None)} </{name}>"


def call(operator, *operands):
    return f"{operator}({','.join(map(str, operands))})"


def tuples(rows):
    return "".join(call("", *row) for row in rows)


def document(variables, constraints, objective=None):
    lines = ["<variables>", *variables, "</variables>", "<constraints>", *constraints, "</constraints>"]
    if objective:
        lines += ["<objectives>", objective, "</objectives>"]
    return "\n".join([f'<instance format="XCSP3" type="{"COP" if objective else "CSP"}">', *lines, "</instance>\n"])


class Builder:
    """Declares variables as a constraint asks for them, and reuses them once there are enough assignments."""

    def __init__(self, random):
        self.random = random
        self.between = random.randint
        self.domains = {}
        self.declarations = []
        self.objective = None
        self.mixed = self.chance(0.5)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def some(self, low, high, fewest=1, most=3):
        """Distinct values, sorted."""
        count = min(self.between(fewest, most), high - low + 1)
        return sorted(self.random.sample(range(low, high + 1), count))

    def size(self, fewest=2, most=4):
        return 1 if self.mixed and self.chance(0.06) else self.between(fewest, most)

    def room(self):
        return MAX_ASSIGNMENTS // math.prod(map(len, self.domains.values()))

    def variable(self, low=-2, high=3, most=4):
        """A variable whose values lie in low..high."""
        fitting = [name for name, values in self.domains.items() if low <= values[0] and values[-1] <= high]
        if fitting and (self.room() < 2 or self.chance(0.1)):
            return self.pick(*fitting)
        count = 1 if self.chance(0.05) else min(self.between(2, most), high - low + 1, self.room())
        if self.chance(0.35):
            values = self.some(low, high, count, count)
            text = " ".join(map(str, values))
        else:
            first = self.between(low, high - count + 1)
            values, text = list(range(first, first + count)), f"{first}..{first + count - 1}" if count > 1 else first
        name = f"v{len(self.declarations)}"
        self.declarations.append(tag("var", text, id=name))
        self.domains[name] = values
        return name

    def array(self, shape, low, high):
        """The name of an array, and those of its cells."""
        name = f"a{len(self.declarations)}"
        while (high - low + 1) ** math.prod(shape) > self.room():
            high -= 1
        cells = [name + "".join(f"[{i}]" for i in index) for index in product(*map(range, shape))]
        self.domains.update(dict.fromkeys(cells, range(low, high + 1)))
        size = "".join(f"[{length}]" for length in shape)
        self.declarations.append(tag("array", f"{low}..{high}" if low < high else low, id=name, size=size))
        return name, cells

    def term(self, low=-2, high=3, most=4):
        """Mostly a variable."""
        return self.between(low, high) if self.mixed and self.chance(0.2) else self.variable(low, high, most)

    def terms(self, count, low=-2, high=3):
        return [self.term(low, high, 4 if count < 5 else 3) for _ in range(count)]

    def constants(self, count, low=-2, high=3):
        return [self.between(low, high) for _ in range(count)]

    def either(self, count, low=-2, high=3):
        """Constants or variables."""
        if self.mixed and self.chance(0.4):
            return [self.variable(low, high, 2) if self.chance(0.5) else self.between(low, high) for _ in range(count)]
        if self.chance(0.6):
            return self.constants(count, low, high)
        return [self.variable(low, high, 3) for _ in range(count)]

    def operands(self, count, low=-2, high=3):
        """Terms, and now and then expressions."""
        if self.chance(0.7):
            return self.terms(count, low, high)
        return [self.term(low, high) if self.mixed and self.chance(0.4) else self.computed() for _ in range(count)]

    def computed(self):
        return self.apply(self.pick(*OPERATORS), 0)

    def comparison(self, low=-2, high=3):
        """The text of a condition with its operand around low..high."""
        kind = self.pick("constant", "constant", "variable", "variable", "range", "set")
        if kind in ("constant", "variable"):
            operand = self.between(low, high) if kind == "constant" else self.variable(low, high)
            return call("", self.pick("eq", "ne", "eq", *ORDERS), operand)
        values = self.some(low, high)
        operand = f"{values[0]}..{values[-1]}" if kind == "range" else "{" + ",".join(map(str, values)) + "}"
        return call("", self.pick("in", "notin"), operand)

    def condition(self, low=-2, high=3):
        return tag("condition", self.comparison(low, high))

    def start(self):
        """A startIndex, and its value."""
        start = self.pick(None, None, 0, 1, 2, -1)
        return start, start or 0

    def integer(self, depth):
        if depth <= 0 or self.chance(0.3):
            return self.between(-3, 4) if self.chance(0.3) else self.variable(-3, 4)
        return self.apply(self.pick(*ARITHMETIC * 3, *PREDICATES), depth - 1)

    def boolean(self, depth):
        if depth < 0 or self.chance(0.3):
            return self.between(0, 1) if self.mixed and self.chance(0.15) else self.variable(0, 1)
        return self.apply(self.pick(*PREDICATES), depth - 1)

    def apply(self, operator, depth):
        """An expression with this operator at the top."""
        count = self.pick(2, 2, 3, 4) if operator in N_ARY else 1 if operator in UNARY else 2
        if operator in LOGICAL:
            return call(operator, *(self.boolean(depth) for _ in range(count)))
        if operator == "if":
            return call("if", self.boolean(depth), self.integer(depth), self.integer(depth))
        if operator == "pow":  # small operands keep nested powers within 64 bits
            return call("pow", self.term(-2, 3), self.either(1, -2 if self.chance(0.3) else 0, 3)[0])
        first = self.variable(-3, 4) if self.chance(0.4) or not (depth or self.mixed) else self.integer(depth)
        if operator in ("in", "notin"):
            members = self.some(-2, 3) if self.chance(0.7) else [self.integer(depth) for _ in range(self.between(1, 3))]
            return call(operator, first, call("set", *([] if self.mixed and self.chance(0.1) else members)))
        operands = [first, *(self.integer(depth if count < 3 else depth - 1) for _ in range(count - 1))]
        self.random.shuffle(operands)
        return call(operator, *operands)

    def table(self, arity, low, high, starred):
        share = self.pick(0.2, 0.5, 0.8)
        cells = range(low, high + 1)
        rows = [self.constants(arity, low, high) for _ in range(min(int(len(cells) ** arity * share) + 1, 40))]
        if starred:
            rows = [["*" if self.chance(0.3) else cell for cell in row] for row in rows[: self.between(1, 6)]]
        return tuples(rows if self.mixed else sorted(set(map(tuple, rows)), key=str))

    def matrix(self, low=0, high=2):
        rows, columns = self.pick((2, 2), (2, 2), (2, 3), (3, 2), *([(1, 3), (3, 1)] if self.mixed else []))
        if self.chance(0.4):
            return f"{self.array((rows, columns), low, high)[0]}[][]", rows, columns
        cells = self.terms(rows * columns, low, high)
        return tuples(cells[i : i + columns] for i in range(0, len(cells), columns)), rows, columns


UNARY = ("neg", "abs", "sqr", "not")
N_ARY = ("add", "mul", "min", "max", "eq", "ne", "and", "or", "xor", "iff")
LOGICAL = ("not", "and", "or", "xor", "iff", "imp")
ARITHMETIC = ("neg", "abs", "sqr", "add", "sub", "mul", "div", "mod", "pow", "dist", "min", "max", "if")
PREDICATES = (*ORDERS, "eq", "ne", "in", "notin", *LOGICAL)
OPERATORS = (*ARITHMETIC, *PREDICATES)
CONSTRAINTS = {}  # the forms that fit beside any other


def text_of(write, random):
    builder = Builder(random)
    written = write(builder)
    if not builder.declarations:
        builder.variable()
    return document(builder.declarations, written if isinstance(written, list) else [written], builder.objective)


def example(name, seed):
    """An instance of a form that stays the same from one release of hypothesis to the next."""
    return text_of(WRITERS[name], Random(f"{name} {seed}"))


def form(name, *variants, combines=True):
    """Register a function that writes constraints, once for each variant that it takes."""

    def register(write):
        for variant in variants or [None]:
            writer = write if variant is None else partial(write, variant=variant)
            full_name = name if variant is None else f"{name} {variant}"
            # Drawn one by one, hypothesis favours the least of each choice, and most instances would be trivial.
            FORMS[full_name] = st.randoms(use_true_random=True).map(partial(text_of, writer))
            WRITERS[full_name] = writer
            if combines:
                CONSTRAINTS[full_name] = writer
        return write

    return register


@form("intension", *OPERATORS)
def _operator(b, variant):
    expression = b.apply(variant, b.pick(0, 0, 1))
    if variant in ARITHMETIC:
        expression = call(b.pick("eq", "eq", "ne", *ORDERS), *b.pick(list, reversed)([expression, b.term(-3, 4)]))
    elif b.chance(0.5):  # below the top, a predicate must be false as well as true in the right cases
        expression = b.pick(call("not", expression), call(b.pick("eq", "iff", "or", "imp"), b.term(0, 1), expression))
    return tag("intension", tag("function", expression) if b.chance(0.2) else expression)


@form("value of", *OPERATORS, combines=False)
def _value_of(b, variant):
    """As the objective, an operator shows its exact value."""
    b.objective = tag(b.pick("minimize", "maximize"), b.apply(variant, b.pick(0, 0, 1)))
    return []


@form("intension nested")
def _nested(b):
    return tag("intension", b.apply(b.pick(*PREDICATES), 2))


@form("intension that is no predicate")
def _no_predicate(b):
    return tag("intension", b.variable() if b.mixed and b.chance(0.3) else b.apply(b.pick(*ARITHMETIC), 0))


@form("intension dividing by zero")
def _by_zero(b):
    divisor = 0 if b.chance(0.1) else b.variable(-1, 1)
    test = call(b.pick("eq", *ORDERS), call(b.pick("div", "mod"), b.term(-4, 4), divisor), b.term(-1, 1))
    is_zero = call("eq", divisor, 0)
    return tag("intension", b.pick(test, call("not", test), call("or", is_zero, test), call("if", is_zero, 1, test)))


@form("supports", "plain", "starred", "unary", "empty")
def _extension(b, variant, kind="supports"):
    arity = 1 if variant == "unary" else b.between(1 if variant == "empty" else 2, 3)
    if variant == "unary":
        table = b.pick(b.some(-2, 3), ["-1..1"], [-3, "1..2"])
    else:
        table = "" if variant == "empty" else b.table(arity, -1, 2, variant == "starred")
    return tag("extension", tag("list", b.terms(arity, -1, b.pick(2, 3))), tag(kind, table))


form("conflicts", "plain", "starred", "unary", "empty")(partial(_extension, kind="conflicts"))


@form("regular", "deterministic", "nondeterministic")
def _regular(b, variant):
    states = ["a", "b", "c"][: b.between(2, 3)]
    arcs = [(state, value, b.pick(*states)) for state in states for value in (-1, 0, 1) if b.chance(0.8)]
    if variant == "nondeterministic":
        arcs += [(b.pick(*states), b.between(-1, 1), b.pick(*states)) for _ in range(3)]
    arcs = list(dict.fromkeys(arcs)) or [("a", 0, "a")]
    finals = b.random.sample(states, b.between(1, 2))
    children = tag("transitions", tuples(arcs)), tag("start", b.pick(*states)), tag("final", finals)
    return tag("regular", tag("list", b.terms(b.size(), -1, b.pick(1, 2))), *children)


@form("mdd")
def _mdd(b):
    length, layer, arcs = b.size(), ["r"], []
    for level in range(length):
        targets = ["t"] if level == length - 1 else [f"n{level}a", f"n{level}b"]
        new = [(node, value, b.pick(*targets)) for node in layer for value in b.some(-1, 1, 1 + b.chance(0.7), 3)]
        if b.mixed and b.chance(0.3):
            new.append((b.pick(*layer), b.between(-1, 1), b.pick(*targets)))
        arcs, layer = arcs + new, sorted({target for _, _, target in new})
    later = arcs[1:]
    if b.mixed:
        b.random.shuffle(later)
    return tag("mdd", tag("list", b.terms(length, -1, b.pick(1, 2))), tag("transitions", tuples([arcs[0], *later])))


@form("allDifferent", "plain", "except", "lists", "lists except", "matrix", "matrix except")
def _all_different(b, variant):
    excepted = tag("except", b.some(0, 2, 1, 2)) if "except" in variant else None
    if "matrix" in variant:
        return tag("allDifferent", tag("matrix", b.matrix()[0]), excepted)
    if "lists" in variant:
        count, width = b.pick((2, 2), (3, 2), (2, 3))
        if excepted:
            excepted = tag("except", tuples(b.constants(width, 0, 1) for _ in range(b.between(1, 2))))
        return tag("allDifferent", [tag("list", b.terms(width, 0, b.pick(1, 2))) for _ in range(count)], excepted)
    items = b.operands(b.size(), -1, 3)
    return tag("allDifferent", tag("list", items) if excepted or b.chance(0.3) else items, excepted)


@form("allEqual", "plain", "except")
def _all_equal(b, variant):
    items = b.operands(b.size(2, 3), -1, 2)
    if variant == "plain":
        return tag("allEqual", items)
    return tag("allEqual", tag("list", items), tag("except", b.some(-1, 2, 1, 2)))


@form("ordered", "plain", "lengths")
def _ordered(b, variant):
    items = b.terms(b.size(2, 3))
    lengths = tag("lengths", b.either(len(items) - 1, -1, 2)) if variant == "lengths" else None
    return tag("ordered", tag("list", items), lengths, tag("operator", b.pick(*ORDERS)))


@form("lex", "lists", "limit", "matrix")
def _lex(b, variant):
    count, width = b.pick((2, 2), (3, 2), (2, 3), (3, 1))
    if variant == "matrix":
        content = tag("matrix", b.matrix(-1, 1)[0])
    elif variant == "limit":
        content = [tag("list", b.terms(width, -1, 1)), tag("list", b.constants(width, -1, 1))]
    else:
        content = [tag("list", b.terms(width, -1, 1)) for _ in range(count)]
    return tag("lex", content, tag("operator", b.pick(*ORDERS)))


@form("precedence", "plain", "values")
def _precedence(b, variant):
    items = b.terms(b.size(3, 4), -1, 2)
    outer = b.pick(*FLAGS) if b.mixed and b.chance(0.3) else None
    if variant == "plain":
        return tag("precedence", b.pick(items, tag("list", items)), covered=outer)
    values = b.random.sample(range(-1, 3), b.size(2, 3))
    inner = None if outer else b.pick(*FLAGS)
    return tag("precedence", tag("list", items), tag("values", values, covered=inner), covered=outer)


@form("sum", "plain", "coeffs")
def _sum(b, variant):
    items = b.operands(0 if b.mixed and b.chance(0.05) else b.size(2, 3))
    coeffs = tag("coeffs", b.either(len(items), -3, 3)) if variant == "coeffs" else None
    return tag("sum", tag("list", items), coeffs, b.condition(-3, 5))


@form("count")
def _count(b):
    items = b.operands(0 if b.mixed and b.chance(0.05) else b.size(), -1, 2)
    return tag("count", tag("list", items), tag("values", b.either(b.between(1, 2), -1, 2)), b.condition(0, 3))


@form("nValues", "plain", "except")
def _n_values(b, variant):
    excepted = tag("except", b.some(-1, 2, 1, 2)) if variant == "except" else None
    items = b.terms(b.size(), -1, 2) if excepted and not b.mixed else b.operands(b.size(), -1, 2)
    return tag("nValues", tag("list", items), excepted, b.condition(0 if excepted else 1, 3))


@form("cardinality", "exact", "ranges")
def _cardinality(b, variant):
    items = b.terms(b.size(3, 4), -1, 1)
    values = b.some(-1, 1) if b.chance(0.6) else b.either(2, -1, 1)
    if variant == "exact":
        occurs = b.either(len(values), 0, 2)
    else:
        occurs = [f"{low}..{low + b.between(1, 2)}" for low in b.constants(len(values), 0, 1)]
        if b.mixed:
            occurs[-1] = b.pick(occurs[-1], *b.either(1, 0, 2))
    return tag("cardinality", tag("list", items), tag("values", values, closed=b.pick(*FLAGS)), tag("occurs", occurs))


def _extremum(b, variant, name):
    if variant == "plain":
        return tag(name, tag("list", b.operands(b.size())), b.condition())
    items, (start, first) = b.terms(b.size(2, 3), -1, 2), b.start()
    index = tag("index", b.term(first - 1, first + len(items)), rank=b.pick(*RANKS))
    return tag(name, tag("list", items, startIndex=start), index, b.condition(-1, 2) if b.chance(0.6) else None)


def _extremum_arg(b, name):
    items = b.operands(b.size(), -1, 2)
    return tag(name, tag("list", items), b.condition(-b.chance(0.2), len(items) - 1), rank=b.pick(*RANKS))


for _name in ("minimum", "maximum"):
    form(_name, "plain", "index")(partial(_extremum, name=_name))
    form(f"{_name}Arg")(partial(_extremum_arg, name=f"{_name}Arg"))


@form("element", "index", "rank", "membership", "reified", "matrix")
def _element(b, variant):
    if variant == "matrix":
        if b.chance(0.5):
            matrix, rows, columns = tuples(b.constants(3, -1, 2) for _ in range(2)), 2, 3
        else:
            matrix, rows, columns = b.matrix(0, 1)
        (row_start, row), (column_start, column) = b.start(), b.start()
        index = [b.term(row - b.chance(0.3), row + rows), b.term(column - b.chance(0.3), column + columns)]
        content = [tag("matrix", matrix, startRowIndex=row_start, startColIndex=column_start), tag("index", index)]
    elif variant == "reified":
        content = [tag("list", b.terms(b.size(), -1, 2)), tag("value", b.either(1, -1, 2))]
        return tag("element", content, reifiedBy=b.variable(0, 1))
    elif variant == "membership":
        content = [tag("list", b.terms(b.size(), -1, 2))]
    else:
        count, (start, first) = b.size(), b.start()
        rank = b.pick("first", "last") if variant == "rank" else b.pick(None, None, "any")
        index = tag("index", b.term(first - 1, first + count), rank=rank)
        content = [tag("list", b.pick(b.terms, b.terms, b.constants)(count, -1, 2), startIndex=start), index]
    return tag("element", content, tag("value", b.either(1, -1, 2)) if b.chance(0.5) else b.condition(-1, 2))


def _pointers(b, count, first, targets):
    """Items that mostly point into a list of this many targets."""
    if b.chance(0.4):
        return [f"{b.array((count,), first, first + targets - 1)[0]}[]"]
    return [b.term(first - b.chance(0.15), first + targets - 1 + b.chance(0.15), 5) for _ in range(count)]


@form("channel", "one list", "two lists", "value")
def _channel(b, variant):
    count, (start, first) = b.size(2, 4 if variant != "two lists" else 3), b.start()
    if variant == "value":
        value = tag("value", b.term(first - 1, first + count))
        return tag("channel", tag("list", b.terms(count, 0, 1), startIndex=start), value)
    if variant == "one list":
        items = _pointers(b, count, first, count)
        return tag("channel", items if start is None else tag("list", items, startIndex=start))
    other_count, (other_start, other_first) = b.between(count, 3), b.start()
    one = tag("list", _pointers(b, count, other_first, other_count), startIndex=start)
    return tag("channel", one, tag("list", _pointers(b, other_count, first, count), startIndex=other_start))


@form("stretch")
def _stretch(b):
    values = b.random.sample(range(-1, 2), b.pick(2, 3, 3))
    widths = [f"{low}..{low + b.between(0, 2)}" for low in (b.pick(0, 1, 1, 2) for _ in values)]
    return tag("stretch", tag("list", b.terms(b.size(3, 5), -1, 1)), tag("values", values), tag("widths", widths))


@form("noOverlap", "tasks", "boxes")
def _no_overlap(b, variant):
    count, axes = (b.size(2, 3), 1) if variant == "tasks" else b.pick((2, 2), (2, 2), (3, 2), (2, 3))
    origins, lengths = b.terms(count * axes, -1, 3 if axes == 1 else 1), b.either(count * axes, 0, 3)
    if axes > 1:
        origins, lengths = (tuples(flat[i::count] for i in range(count)) for flat in (origins, lengths))
    return tag("noOverlap", tag("origins", origins), tag("lengths", lengths), zeroIgnored=b.pick(*FLAGS))


@form("cumulative", "limit", "ends", "any condition")
def _cumulative(b, variant):
    count = b.size(2, 2 if variant == "ends" else 3)
    origins, lengths = tag("origins", b.terms(count, -1, 2)), tag("lengths", b.either(count, 0, 3))
    ends = tag("ends", b.terms(count, 0, 4)) if variant == "ends" else None
    heights = tag("heights", b.either(count, -1 if b.mixed and b.chance(0.2) else 0, 3))
    limit = tag("condition", call("", b.pick("le", "le", "lt"), *b.either(1, 1, 4)))
    return tag("cumulative", origins, lengths, ends, heights, b.condition(0, 3) if "any" in variant else limit)


@form("binPacking", "condition", "conditions", "limits", "loads")
def _bin_packing(b, variant):
    count, bins = b.size(2, 3), b.between(2, 3)
    items = b.terms(count, -b.chance(0.15), bins - 1 + b.chance(0.15))
    sizes = b.either(count, 0, 3) if b.mixed and b.chance(0.3) else b.constants(count, 0, 3)
    if variant == "condition":
        last = b.condition(1, 4)
    elif variant == "conditions":
        last = tag("conditions", "".join(b.comparison(0, 3) for _ in range(bins)))
    elif variant == "loads" and b.chance(0.8):
        last = tag("loads", b.terms(bins, 0, 3))
    else:
        last = tag(variant, b.either(bins, 0, 4))
    return tag("binPacking", tag("list", items), tag("sizes", sizes), last)


@form("knapsack")
def _knapsack(b):
    items = b.terms(b.size(2, 3), -b.mixed, 2)
    weights, profits = (tag(name, b.constants(len(items), -b.mixed, 3)) for name in ("weights", "profits"))
    limit = b.condition(0, 6) if b.chance(0.5) else tag("condition", call("", "le", *b.either(1, 2, 7)))
    return tag("knapsack", tag("list", items), weights, limit, profits, b.condition(0, 5))


@form("flow", "plain", "weights")
def _flow(b, variant):
    first = b.pick(0, 0, 1)
    arcs = [(0, 1), b.pick((1, 2), (2, 1)), *(b.constants(2, 0, 2) for _ in range(b.between(1, 2)))]
    items, balance = b.terms(len(arcs), -b.mixed, 2), [0, 0, 0]
    for (source, target), item in zip(arcs, items, strict=True):  # random balances could hardly ever be met
        amount = b.pick(*b.domains.get(item, [item]))
        balance[source] += amount
        balance[target] -= amount
    cost = [tag("weights", b.constants(len(arcs), -1, 3)), b.condition(0, 6)] if variant == "weights" else None
    arcs = tuples((source + first, target + first) for source, target in arcs)
    return tag("flow", tag("list", items), tag("balance", balance), tag("arcs", arcs), cost)


@form("instantiation")
def _instantiation(b):
    items = [b.variable() for _ in range(b.size())]
    values = [b.between(-2, 3) if b.chance(0.1) else b.pick(*b.domains[item]) for item in items]
    values = ["*" if b.mixed and b.chance(0.3) else value for value in values]
    if len(values) > 1 and values[0] == values[1]:
        values[:2] = [f"{values[0]}x2"]
    return tag("instantiation", tag("list", items), tag("values", values))


@form("circuit", "plain", "size")
def _circuit(b, variant):
    count, (start, first) = b.size(), b.start() if b.mixed else (None, 0)
    items = _pointers(b, count, first, count)
    if variant == "plain" and start is None:
        return tag("circuit", items)
    size = tag("size", b.either(1, 0 if b.chance(0.3) else 2, max(count, 2))) if variant == "size" else None
    return tag("circuit", tag("list", items, startIndex=start), size)


@form("clause")
def _clause(b):
    items = b.terms(0 if b.mixed and b.chance(0.05) else b.size(), 0, 1)
    literals = [call("not", item) if b.chance(0.5) else item for item in items]
    return tag("clause", b.pick(literals, tag("list", literals)))


def _group(template, rows):
    return "\n".join(["<group>", template, *(tag("args", row) for row in rows), "</group>"])


@form("group", "intension", "expressions", "extension", "automaton", "variadic", "parameters", combines=False)
def _groups(b, variant):
    pool = [b.variable(-1, 2) for _ in range(4)]

    def row(count):
        return [b.between(-1, 2) if b.mixed and b.chance(0.2) else name for name in b.random.sample(pool, count)]

    rows = range(b.between(1, 3))
    if variant in ("intension", "expressions"):
        inner = call(b.pick("add", "sub", "mul", "div", "mod", "dist", "max"), "%1", b.pick("%2", "%2", "abs(%2)"))
        template = tag("intension", call(b.pick("ne", "ne", "eq", *ORDERS), b.pick("%0", "add(%0,%1)"), inner))
        if variant == "expressions":
            return _group(template, ([*row(1), b.computed(), b.integer(1)] for _ in rows))
        return _group(template, ([*row(2), b.pick(b.between(-1, 2), *pool)] for _ in rows))
    if variant == "extension":
        table = tag(b.pick("supports", "conflicts"), b.table(2, -1, 2, b.chance(0.5)))
        scope = tag("list", b.pick("%0 %1", "%1 %0", "%..."))
        return _group(tag("extension", scope, table), (row(2) for _ in rows))
    if variant == "automaton":
        arcs = tuples((state, value, b.pick("a", "b")) for state in "ab" for value in range(-1, 3))
        children = tag("list", "%..."), tag("transitions", arcs), tag("start", "a"), tag("final", "b")
        return _group(tag("regular", *children), (row(b.between(2, 3)) for _ in rows))
    if variant == "variadic":
        templates = (
            tag("allDifferent", "%..."),
            tag("sum", tag("list", "%..."), b.condition()),
            tag("sum", tag("list", "%..."), tag("condition", "(ge,%0)")),
            tag("count", tag("list", "%..."), tag("values", "%0"), b.condition(0, 2)),
            tag("maximum", tag("list", "%..."), tag("condition", "(eq,%0)")),
            tag("intension", call("le", call(b.pick("add", "min"), "%..."), "%0")),
            tag("ordered", tag("list", "%..."), tag("operator", "le")),
        )
        return _group(b.pick(*templates), (row(b.between(3, 4)) for _ in rows))
    limit = tag("condition", "(le,%4)")
    templates = (
        tag("sum", tag("list", "%0 %1"), tag("coeffs", "%2 %3"), limit),
        tag("sum", tag("list", "mul(%0,%2) gt(%1,%3)"), limit),
        tag("element", tag("list", "%2 %3 %4"), tag("index", "%0"), tag("value", "%1")),
        tag("cumulative", tag("origins", "%0 %1"), tag("lengths", "%2 2"), tag("heights", "1 %3"), limit),
        tag("noOverlap", tag("origins", "%0 %1 %4"), tag("lengths", "%2 %3 1")),
        tag("cardinality", tag("list", "%0 %1"), tag("values", "%2"), tag("occurs", "%3..%4")),
        tag("count", tag("list", "%0 %1"), tag("values", "%2"), tag("condition", "(in,%3..%4)")),
    )
    return _group(b.pick(*templates), ([*row(2), b.between(0, 2), b.between(0, 1), b.between(1, 3)] for _ in rows))


@form("slide", "intension", "extension", "collect", "two lists", combines=False)
def _slide(b, variant):
    circular = b.pick(*FLAGS)
    if variant == "two lists":
        one, other = (f"{b.array((3,), 0, 2)[0]}[]" for _ in range(2))
        template = tag("intension", call(b.pick("eq", "ne", *ORDERS), "add(%0,%1)", "%2"))
        return tag("slide", tag("list", one, collect=2), tag("list", other), template, circular=circular)
    items = b.terms(b.between(4, 6), -1, 1) if b.chance(0.5) else f"{b.array((b.between(4, 6),), -1, 1)[0]}[]"
    collect = b.between(2, 3) if variant == "collect" else None
    if collect:
        scope = "%..." if b.mixed else [f"%{i}" for i in range(collect)]
        template = tag("sum", tag("list", scope), b.condition(-1, 1))
    elif variant == "extension":
        table = tag(b.pick("supports", "conflicts"), b.table(2, -1, 1, b.chance(0.3)))
        template = tag("extension", tag("list", "%0 %1"), table)
    else:
        template = tag("intension", call(b.pick("ne", "le", "ge"), "%0", b.pick("%1", "add(%1,%2)")))
    return tag("slide", tag("list", items, offset=b.pick(None, 1, 2), collect=collect), template, circular=circular)


def _any_constraint(b):
    return CONSTRAINTS[b.pick(*CONSTRAINTS)](b)


@form("block", combines=False)
def _block(b):
    inner = tag("block", _any_constraint(b), note="inner")
    return tag("block", inner, tag("intension", b.apply("ne", 0), id="c"), **{"class": "symmetry-breaking"})


@form("several constraints", combines=False)
def _several(b):
    return [_any_constraint(b), _any_constraint(b)]


@form("alike constraints", combines=False)
def _alike(b):
    """Single constraints of one layout, which the reader gathers into a batch."""
    pool, operator = [b.variable() for _ in range(4)], b.pick("ne", *ORDERS)
    scopes = [b.random.sample(pool, b.between(2, 3)) for _ in range(3)]
    if b.chance(0.5):
        return [tag("intension", call(operator, call("add", x, b.between(-1, 1)), y)) for x, y, *_ in scopes]
    return [tag("sum", tag("list", scope), tag("condition", f"({operator},{b.between(0, 2)})")) for scope in scopes]


@form("symbolic", "intension", "extension", "unary", "allDifferent", combines=False)
def _symbolic(b, variant):
    symbols, used = ["red", "green", "blue", "c4"], []
    for name in "pqr":
        domain = b.random.sample(symbols, b.between(2, 3))
        used += domain
        b.declarations.append(tag("var", domain, id=name, type="symbolic"))
    kind = b.pick("supports", "conflicts")
    if variant == "allDifferent":
        return tag("allDifferent", "p q r")
    if variant == "unary":
        return tag("extension", tag("list", "q"), tag(kind, sorted({b.pick(*used), b.pick(*used)})))
    if variant == "extension":
        rows = {(b.pick(*used), b.pick("*", *used)) for _ in range(5)}
        return tag("extension", tag("list", "p r"), tag(kind, tuples(sorted(rows))))
    tests = call(b.pick("eq", "ne"), "p", b.pick(*used)), call(b.pick("eq", "ne"), "q", "r")
    return tag("intension", b.pick(*tests, call(b.pick("and", "or", "imp"), *tests)))


@form("array", "with undefined cells", "with several domains", "as another", combines=False)
def _arrays(b, variant):
    if variant == "as another":
        b.declarations += [tag("array", "-1 1..2", id="w", size="[2]"), '<array id="x" size="[2][2]" as="w"/>']
    else:
        cells = b.random.sample([f"x[{i}][{j}]" for i in range(2) for j in range(3)], 5)
        domains = [tag("domain", b.some(-1, 2, 2, 3), **{"for": " ".join(part)}) for part in (cells[:2], cells[2:])]
        if variant == "with several domains":
            domains.append(tag("domain", "0..1", **{"for": "others"}))
        b.declarations.append(tag("array", domains, id="x", size="[2][3]"))
    items = tag("list", b.pick("x[][]", "x[0][]", "x[][0..1]", "x[1][] x[0][0..1]"))
    return b.pick(tag("allDifferent", items), tag("sum", items, tag("condition", f"(ge,{b.between(0, 3)})")))


@form("objective", "variable", "expression", "sum", "product", "minimum", "maximum", "nValues", combines=False)
def _objective(b, variant):
    constraints = [_any_constraint(b)] if b.chance(0.5) else []
    sense = b.pick("minimize", "maximize")
    if variant in ("variable", "expression"):
        goal = b.term() if variant == "variable" else b.apply(b.pick(*ARITHMETIC * 2, *PREDICATES), 1)
        b.objective = tag(sense, goal, type=b.pick(None, None, "expression"))
    else:
        items = b.operands(b.size(2, 3))
        coeffs = b.either(len(items), -3, 3) if b.mixed else b.constants(len(items), -3, 3)
        content = b.pick(items, tag("list", items), *[[tag("list", items), tag("coeffs", coeffs)]] * 2)
        b.objective = tag(sense, content, type=variant)
    return constraints
