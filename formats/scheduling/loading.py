"""Loading the three scheduling formats, from their own files or from the data of a known MiniZinc model."""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from cpbenchy.formats.scheduling import fjsp, jsplib, rcpsp
from cpbenchy.problem import Problem
from cpbenchy.scheduling.model import problem_of
from cpbenchy.scheduling.project import Project, flexible_shop_of, project_of, shop_of
from cpbenchy.support import files
from cpbenchy.support.errors import FormatError, Unsupported, located

MAX_BYTES = 128 << 20
MAX_MEMBERS = 10_000_000
_PARSERS = {"jsplib": jsplib.parse, "fjsp": fjsp.parse, "rcpsp": rcpsp.parse}


def load_jsplib(path: str) -> Problem:
    return _load(path, "jsplib")


def load_fjsp(path: str) -> Problem:
    return _load(path, "fjsp")


def load_rcpsp(path: str) -> Problem:
    return _load(path, "rcpsp")


def _load(path: str, format: str) -> Problem:
    with located(path):
        return problem_of(read_project(path, format))


def read_project(path: str, format: str) -> Project:
    """Only comments and titles can hold other characters than ASCII, so their encoding does not matter."""
    return _parse(files.text(path, MAX_BYTES, errors="replace"), format)


def is_certainly(path: str, format: str) -> bool:
    """A broken file of another format can read as a job shop with uneven rows."""
    return not read_project(path, format).is_uneven_job_shop


@lru_cache(maxsize=1)  # finding out the format has parsed the file already
def _parse(text: str, format: str) -> Project:
    if not re.match(r"(?>\s*%.*|\s*/\*(?s:.*?)\*/)*+\s*\w+\s*=", text):
        return _PARSERS[format](text)
    from cpbenchy.formats.minizinc.dzn import parse_dzn

    fields = _Fields(parse_dzn(text))
    for telling_field, (own_format, read) in _DZN_MODELS.items():
        if own_format == format and telling_field in fields.values:
            project = read(fields)
            # The data of a richer problem, such as a project with deadlines, has these fields too.
            if others := [name for name in fields.values if name not in fields.used]:
                raise FormatError(f"expected only the fields of a known {format} model, found {', '.join(others)} too")
            return project
    raise FormatError(f"expected the fields of a known {format} model, found {', '.join(fields.values)}")


def _integers(value: Any) -> Any:
    """Checked before numpy sees them, since it would write out a range of any length."""
    if isinstance(value, list):
        return value if {*map(type, value)} <= {int} else list(map(_integers, value))
    if type(value) is not int:
        raise ValueError
    return value


class _Fields:
    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values
        self.used: set[str] = set()

    def count(self, name: str, low: int = 1) -> int:
        return self.numbers(name, low=low).item()

    def numbers(self, name: str, *shape: int, low: int = 0, high: int = 10**15) -> Any:
        self.used.add(name)
        try:
            array = np.array(_integers(self.values[name]))
            fits = array.shape == shape or (array.ndim, len(shape)) == (1, 2)  # flat, if the model has the index sets
            if not array.size or (fits and array.dtype.kind == "i" and low <= array.min() and array.max() <= high):
                return array.reshape(shape).astype(np.int64)
        except (KeyError, ValueError):
            pass
        size = "x".join(map(str, shape)) or "one"
        raise FormatError(f"expected {size} integers from {low} to {high} in the field {name}, found something else")

    def sets(self, name: str, count: int, high: int) -> list[list[int]]:
        """With their members counted from 0."""
        self.used.add(name)
        sets: Any = self.values.get(name)
        fits = isinstance(sets, list) and len(sets) == count and all(isinstance(one, set | range) for one in sets)
        if fits and sum(len(one[: high + 1] if isinstance(one, range) else one) for one in sets) > MAX_MEMBERS:
            raise Unsupported(f"more than {MAX_MEMBERS:,} members in the sets of the field {name}")
        if fits and all(isinstance(member, int) and 1 <= member <= high for one in sets for member in one):
            return [sorted(member - 1 for member in one) for one in sets]
        raise FormatError(
            f"expected {count} sets of numbers from 1 to {high} in the field {name}, found something else"
        )

    def parts(self, name: str, count: int, high: int) -> list[list[int]]:
        """Sets that hold each number once."""
        sets = self.sets(name, count, high)
        if not all(sets) or sorted(member for one in sets for member in one) != list(range(high)):
            raise FormatError(f"expected each of 1 to {high} in one set of the field {name}, and no empty set")
        return sets

    def arcs(self, name: str, count: int) -> list[tuple[int, int]]:
        return [(task, other) for task, others in enumerate(self.sets(name, count, count)) for other in others]

    def modes(self, durations: str, demands: str, count: int) -> list[Any]:
        lengths = self.numbers(durations, count).tolist()  # first, since without resources nothing else checks `count`
        amounts = self.numbers(demands, self.count("n_res", 0), count).T.tolist()
        return list(zip(lengths, amounts, strict=True))

    def capacities(self, name: str) -> list[int]:
        return self.numbers(name, self.count("n_res", 0)).tolist()


def _job_shop(fields: _Fields) -> Project:
    jobs, machines = fields.count("n_jobs"), fields.count("n_machines")
    routes = fields.numbers("job_task_machine", jobs, machines, high=machines).ravel()
    return shop_of(np.full(jobs, machines), routes, fields.numbers("job_task_duration", jobs, machines).ravel())


def _flexible_shop(fields: _Fields) -> Project:
    task_count, option_count = fields.count("no_task"), fields.count("no_optt")
    machines = fields.numbers("optt_mach", option_count, low=1, high=fields.count("no_mach")).tolist()
    options = list(zip(machines, fields.numbers("optt_dur", option_count).tolist(), strict=True))
    operations = [[options[i] for i in own] for own in fields.parts("optts", task_count, option_count)]
    if any(len(dict(operation)) < len(operation) for operation in operations):
        raise FormatError("expected each machine once among a task's options, found one twice")
    return flexible_shop_of(
        [[operations[i] for i in job] for job in fields.parts("tasks", fields.count("no_jobs"), task_count)]
    )


def _project(fields: _Fields) -> Project:
    count = fields.count("n_tasks")
    return project_of(
        [[mode] for mode in fields.modes("d", "rr", count)], fields.capacities("rc"), fields.arcs("suc", count)
    )


def _project_with_lags(fields: _Fields) -> Project:
    count = fields.count("n_tasks")
    before, lags, after = fields.numbers("dcons", fields.count("n_dc", 0), 3, low=-(10**15)).T
    if not all(1 <= task <= count for task in [*before.tolist(), *after.tolist()]):
        raise FormatError(f"expected tasks from 1 to {count} in the field dcons, found another")
    tasks, rows = [[mode] for mode in fields.modes("dur", "rr", count)], np.column_stack([before - 1, after - 1, lags])
    return project_of(tasks, fields.capacities("rcap"), lags=rows.tolist())


def _project_with_modes(fields: _Fields) -> Project:
    count, modes = fields.count("n_tasks"), fields.modes("dur", "rreq", fields.count("n_opt"))
    tasks = [[modes[i] for i in own] for own in fields.parts("modes", count, len(modes))]
    is_renewable = (fields.numbers("rtype", fields.count("n_res", 0), low=1, high=2) == 1).tolist()
    return project_of(tasks, fields.capacities("rcap"), fields.arcs("succ", count), is_renewable=is_renewable)


_DZN_MODELS = {
    "job_task_machine": ("jsplib", _job_shop),
    "optts": ("fjsp", _flexible_shop),
    "suc": ("rcpsp", _project),
    "dcons": ("rcpsp", _project_with_lags),
    "rreq": ("rcpsp", _project_with_modes),
}
