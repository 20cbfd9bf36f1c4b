"""Job shops: the standard form with pairs of machine and duration, and Taillard's with two matrices."""

import re
from itertools import dropwhile

import numpy as np

from cpbenchy.formats.scheduling.rows import Numbers, Row, check_count, rows_of
from cpbenchy.scheduling.project import Project, shop_of
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import FormatError, Unsupported

_CAPTION = re.compile(r"(times|machines)\s*:?|\++", re.I)
_TITLE = re.compile(r"instance\s+\S+", re.I)  # of each instance in OR-Library's files
_OTHER_SHOP = "as in an open shop or a flow shop, which cpbenchy does not solve"
_MACHINES_FIRST = re.compile(r"^[ \t]*machines[\s:0-9]*+times", re.I | re.M)


def parse(text: str) -> Project:
    rows = rows_of(text)
    if len(titles := [row for row in rows if _TITLE.fullmatch(row.text)]) > 1:
        raise Unsupported("several instances in one file", line=titles[1].line)
    rows = [row for row in dropwhile(lambda row: not row.is_numbers, rows) if not _CAPTION.fullmatch(row.text)]
    try:
        return _job_shop(rows, text)
    except FormatError:
        _refuse_other_shops(rows)
        raise


def _refuse_other_shops(rows: list[Row]) -> None:
    """Their files look much like those of job shops, and a complaint about some number would hide the cause."""
    if len(rows) < 3:
        return
    if rows[1].text.lower().startswith("processing times"):  # as Taillard labels both
        raise FormatError(f"expected a job shop, found 'processing times', {_OTHER_SHOP}", line=rows[-1].line)
    sizes, widths = sorted(rows[0].numbers()), {len(row.text.split()) for row in rows[1:]}
    if sizes == sorted([len(rows) - 1, *widths]):
        raise FormatError(f"expected a job shop, found durations without machines, {_OTHER_SHOP}", line=rows[-1].line)


def _job_shop(rows: list[Row], text: str) -> Project:
    header, rows = Numbers(rows[:1], "the end of the header"), rows[1:]
    jobs, machines = header.take("the number of jobs", 1), header.take("the number of machines", 1)
    is_taillard = len(rows) > jobs and len(rows[0].text.split()) == machines
    if not (is_taillard and re.search(r"(?im)^[^\S\n]*times", text)):  # there, seeds and bounds follow
        header.finish()
    if is_taillard:
        check_count(rows, 2 * jobs, "durations and machines, for one instance", header.line)
        if swapped := _MACHINES_FIRST.search(text):
            raise FormatError(
                "expected Times before Machines, found it after", line=text.count("\n", 0, swapped.end()) + 1
            )
        durations, routes = (_matrix(part, machines) for part in (rows[:jobs], rows[jobs:]))
    else:
        check_count(rows, jobs, "jobs", header.line)
        routes, durations = zip(*map(_pairs, rows), strict=True)
    first = int(min(route.min() for route in routes) > 0)
    for row, route in zip(rows[-jobs:], routes, strict=True):
        if len(wrong := route[(route < 0) | (route >= machines + first)]):
            message = f"expected a machine from {first} to {machines + first - 1}, found {wrong[0]}"
            raise FormatError(message, line=row.line)
    for row, times in zip(rows, durations, strict=False):
        if times.min() < 0:
            raise FormatError(f"expected a duration of 0 or more, found {times.min()}", line=row.line)
    # Jobs may differ in length, but one short last row after full ones is a file that was cut.
    sizes = np.array(list(map(len, routes)))
    if jobs > 1 and (sizes[:-1] == machines).all() and sizes[-1] < machines and not rows[-1].text.endswith("-1"):
        raise FormatError(f"expected {machines} operations as in the other jobs, found {sizes[-1]}", line=rows[-1].line)
    return shop_of(sizes, np.concatenate(routes), np.concatenate(durations))


def _matrix(rows: list[Row], width: int) -> tuple[Ints, ...]:
    matrix = tuple(np.array(row.numbers()) for row in rows)
    for row, numbers in zip(rows, matrix, strict=True):
        if len(numbers) != width:
            raise FormatError(f"expected {width} numbers in the row, found {len(numbers)}", line=row.line)
    return matrix


def _pairs(row: Row) -> tuple[Ints, Ints]:
    numbers = row.numbers()
    while numbers[-2:] == [-1, -1]:
        del numbers[-2:]
    if len(numbers) % 2 or not numbers:
        raise FormatError(f"expected pairs of a machine and a duration, found {len(numbers)} numbers", line=row.line)
    return np.array(numbers[::2]), np.array(numbers[1::2])
