"""Projects: PSPLIB's `.sm` and `.mm`, Patterson's `.rcp`, and `.sch` with time lags."""

import re

from cpbenchy.formats.scheduling.rows import Numbers, Row, rows_of
from cpbenchy.scheduling.project import Mode, Project, project_of
from cpbenchy.support.errors import FormatError, Unsupported

_SECTIONS = ("PRECEDENCE RELATIONS", "REQUESTS/DURATIONS", "RESOURCE AVAILABILITIES")
_BRACKETS = re.compile(r"\[([-0-9 \t]*)\]")
_ANY = -(10**15)


def parse(text: str) -> Project:
    if re.search(r"(?i)precedence\s+relations|supersource", text):
        return _psplib(text)
    return _with_lags(rows_of(text)) if "[" in text else _patterson(Numbers(rows_of(text)))


def _mode(numbers: Numbers, resources: int) -> Mode:
    return numbers.take("a duration"), numbers.take_many(resources, "a demand")


def _start(numbers: Numbers, what: str, task: int) -> None:
    numbers.end_row()
    numbers.take(what, task, task)


def _patterson(numbers: Numbers) -> Project:
    count, resources = numbers.take("the number of activities", 1), numbers.take("the number of resources")
    capacities, tasks, precedences = numbers.take_many(resources, "a capacity"), [], []
    for task in range(count):
        numbers.end_row()
        tasks.append([_mode(numbers, resources)])
        successors = numbers.take_many(numbers.take("the number of successors"), "a successor", 1, count)
        precedences += [(task, successor - 1) for successor in successors]
    numbers.finish()
    return project_of(tasks, capacities, precedences)


def _with_lags(rows: list[Row]) -> Project:
    numbers = Numbers(Row(line, _BRACKETS.sub(r" \1 ", text)) for line, text in rows)
    bracketed = iter([line for line, text in rows for _ in " ".join(_BRACKETS.findall(text)).split()])
    count, resources = numbers.take("the number of activities") + 2, numbers.take("the number of resources")
    if any(numbers.take_many(2, "the number of other resources")):
        raise Unsupported("time lags together with resources that are not renewable", line=numbers.line)
    tasks, lags = [], []
    for task in range(count):
        _start(numbers, "the next activity", task)
        if numbers.take("the number of modes", 1) > 1:
            raise Unsupported("time lags together with several modes", line=numbers.line)
        successors = numbers.take_many(numbers.take("the number of successors"), "a successor", 0, count - 1)
        for successor in successors:
            lags.append((task, successor, numbers.take("a lag", _ANY)))
            if (line := next(bracketed, numbers.line + 1)) != numbers.line:
                message = "expected brackets around the lags and nothing else, found otherwise"
                raise FormatError(message, line=min(line, numbers.line))
    for task in range(count):
        _start(numbers, "the next activity", task)
        numbers.take("the mode", 1, 1)
        tasks.append([_mode(numbers, resources)])
    numbers.end_row()
    capacities = numbers.take_many(resources, "a capacity")
    numbers.finish()
    if stray := next(bracketed, None):
        raise FormatError("expected brackets only around lags, found more", line=stray)
    return project_of(tasks, capacities, lags=lags)


def _psplib(text: str) -> Project:
    if re.search(r"(?im)^[^\S\n]*projects\s*:\s*(?!1\b)\d", text):
        raise Unsupported("several projects in one file")
    if re.search(r"(?i)rel\.date.{0,200}\n\s*\d+\s+\d+\s+[1-9]", text):
        raise Unsupported("a release date other than 0")
    relations, requests, availabilities = (_section(text, title) for title in _SECTIONS)
    resources, columns = _resources(availabilities), _resources(requests)
    if columns and columns != resources:
        message = f"expected the resources {' '.join(resources)} as in the availabilities, found {' '.join(columns)}"
        raise FormatError(message, line=requests[0].line)
    kinds = [resource[0] for resource in resources]
    if "D" in kinds:
        raise Unsupported("doubly constrained resources", line=availabilities[0].line)
    declared = re.search(r"(?i)supersource.{0,200}:\s*([0-9]{1,15})", text)
    count = int(declared[1]) if declared else len(relations) - 1

    numbers, mode_counts, precedences = _numbers_of(relations), [], []
    for task in range(1, max(count, 1) + 1):
        _start(numbers, "the next job", task)
        mode_counts.append(numbers.take("the number of modes", 1))
        successors = numbers.take_many(numbers.take("the number of successors"), "a successor", 1, count)
        precedences += [(task - 1, successor - 1) for successor in successors]
    numbers.finish()

    numbers, tasks = _numbers_of(requests), []
    for task, mode_count in enumerate(mode_counts, 1):
        _start(numbers, "the next job", task)
        modes: list[Mode] = []
        for mode in range(1, mode_count + 1):
            numbers.take("the next mode", mode, mode)
            modes.append(_mode(numbers, len(kinds)))
        tasks.append(modes)
    numbers.finish()

    numbers = _numbers_of(availabilities)
    capacities = numbers.take_many(len(kinds), "a capacity")
    numbers.finish()
    return project_of(tasks, capacities, precedences, is_renewable=[kind == "R" for kind in kinds])


def _resources(section: list[Row]) -> list[str]:
    """Their names in the row of column names, such as R1."""
    names = "".join(row.text for row in section[:1]).upper()
    return [kind + number for kind, number in re.findall(r"([RND])\s*([0-9]+)", names)]


def _section(text: str, title: str) -> list[Row]:
    """The row of column names, and the rows below it."""
    headings = re.finditer(title.replace(" ", r"\s*") + r"[ \t:]*", text, re.I)
    if not (heading := next(headings, None)):
        raise FormatError(
            f"expected the section {title}, found the end of the file", line=text.rstrip().count("\n") + 1
        )
    if again := next(headings, None):
        raise FormatError(f"expected one section {title}, found another", line=text.count("\n", 0, again.start()) + 1)
    body = re.split(
        r"\*\*\*|" + "|".join(_SECTIONS).replace(" ", r"\s*"), text[heading.end() :], maxsplit=1, flags=re.I
    )[0]
    rows = (Row(*numbered) for numbered in enumerate(body.split("\n"), text.count("\n", 0, heading.end()) + 1))
    return [row for row in rows if row.text.strip(" \t-")]


def _numbers_of(section: list[Row]) -> Numbers:
    numbers = Numbers(section[1:], "the end of the section")
    numbers.line = section[0].line if section else 1
    return numbers
