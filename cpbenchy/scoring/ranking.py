"""The ranking of a set of results."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cpbenchy.plugins.references import Reference
from cpbenchy.registry import SCORINGS
from cpbenchy.result import RunResult
from cpbenchy.rules import Track
from cpbenchy.scoring.entrants import Labels, task_of
from cpbenchy.scoring.entries import Entry, Scoring, entry_of, time_limit_s
from cpbenchy.scoring.refutation import faults_among
from cpbenchy.support.errors import UsageError, counted, did_you_mean
from cpbenchy.support.importing import imported

VIRTUAL_BEST = "virtual best"
_MOST_FAULTS_SHOWN = 20
_SETTINGS = ("params", "cores", "limits", "setup")


class Row(NamedTuple):
    rank: int | None  # None for the virtual best solver, and for one that is disqualified
    solver: str
    score: float
    solved: int
    answered: int
    time_s: float  # of the solved instances
    wrong: int = 0
    missing: int = 0


class Ranking(NamedTuple):
    title: str
    rows: list[Row]
    notes: list[str]
    faults: dict[str, str]  # by each result's key
    labels: Labels


def rank(results: Sequence[RunResult], track: Track, labels: Labels | None = None) -> Ranking:
    """`labels` are those of all results, whose solutions can refute a claim even if they are not ranked."""
    labels = labels or Labels(results)
    table, scoring = _Table(results, track, labels), _scoring(track.scoring)
    rows = [table.row(name, scoring) for name in table.names]
    rows.sort(key=lambda row: (row.score * (-1 if scoring.higher_is_better else 1), row.time_s, row.solver))
    is_out = {row.solver: bool(row.wrong) and track.wrong_answer_voids == "all" for row in rows}
    ranked = [row._replace(rank=place) for place, row in enumerate((row for row in rows if not is_out[row.solver]), 1)]
    unranked = [row for row in rows if is_out[row.solver]]
    notes = [*table.notes(), *(f"{row.solver} is disqualified for a wrong answer." for row in unranked)]
    best = table.virtual_best(scoring, [row.solver for row in ranked])
    title = f"{scoring.title} on {counted(len(table.entries), 'instance')}" + (
        f" ({track.title})" if track.title else ""
    )
    return Ranking(title, [*ranked, *unranked, best], notes, table.faults, labels)


def _scoring(name: str) -> Scoring:
    if name in SCORINGS:
        return imported(SCORINGS[name])
    if ":" in name and isinstance(scoring := Reference.parse(name).resolve(), Scoring):
        return scoring
    raise UsageError(f"unknown scoring {name!r}{did_you_mean(name, SCORINGS)}\nThe scorings are: {', '.join(SCORINGS)}")


class _Table:
    """An entry for each solver on each instance."""

    def __init__(self, results: Sequence[RunResult], track: Track, labels: Labels) -> None:
        self.results, self.track, self.labels = results, track, labels
        self.faults = faults = faults_among(labels.results, labels)
        self.entrants = list(map(labels.solver, results))
        self.names = list(dict.fromkeys(self.entrants))
        self.faulty = [(name, one) for name, one in zip(self.entrants, results, strict=True) if one.key in faults]
        self.wrong = Counter(name for name, _ in self.faulty)
        by_series = track.wrong_answer_voids == "series"
        voided = {(name, _series(one)) for name, one in self.faulty}
        self.senses = {task_of(result)[0]: result.sense for result in labels.results if result.sense}
        self.entries: dict[object, dict[str, Entry]] = defaultdict(dict)
        self.limits = {name: time_limit_s(result) for name, result in zip(self.entrants, results, strict=True)}
        for name, result in zip(self.entrants, results, strict=True):
            task = task_of(result)
            is_void = result.key in faults or (by_series and voided and (name, _series(result)) in voided)
            entry = Entry(limit_s=time_limit_s(result)) if is_void else entry_of(result, self.senses.get(task[0]))
            self.entries[task][name] = entry
        self.missing = Counter(name for entries in self.entries.values() for name in self.names if name not in entries)
        for entries in self.entries.values():
            entries |= {name: Entry(limit_s=self.limits[name]) for name in self.missing if name not in entries}

    def row(self, name: str, scoring: Scoring) -> Row:
        duels = [(all[name], [e for other, e in all.items() if other != name]) for all in self.entries.values()]
        return _row(name, duels, scoring)._replace(wrong=self.wrong[name], missing=self.missing[name])

    def virtual_best(self, scoring: Scoring, names: list[str]) -> Row:
        """On each instance it is the best of these solvers, and meets all of them."""
        fields = [[entries[name] for name in names] or [Entry(limit_s=math.inf)] for entries in self.entries.values()]
        return _row(VIRTUAL_BEST, [(min(field, key=_merit), field) for field in fields], scoring)

    def notes(self) -> list[str]:
        faulty = self.faulty
        shown = faulty[:_MOST_FAULTS_SHOWN]
        notes = [f"{name} on {self.labels.instance(one)}: {self.faults[one.key]}" for name, one in shown]
        versions = {(one.path or one.instance, one.data, one.format, one.instance_id) for one in self.results}
        aimless = [one for one in self.results if one.objective is not None and task_of(one)[0] not in self.senses]
        counts = {
            "More wrong answers": len(faulty[_MOST_FAULTS_SHOWN:]),
            "Runs that ended in an error, which count as unsolved": sum(
                one.status == "error" and one.checked is not False for one in self.results
            ),
            "Results that an interrupted --rerun has yet to replace": sum(one.awaits_rerun for one in self.results),
            "Missing runs, which count as unsolved": self.missing.total(),
            "Further versions of changed files, which each count": len(versions) - len({one[:3] for one in versions}),
            "Unchecked solutions": sum(one.has_solution and not one.checked for one in self.results),
            "Runs measured without control groups, on shared cores or on a busy machine": sum(
                not one.reliable for one in self.results
            ),
            "Objectives that count as minimised until `cpbenchy check` finds their direction": len(aimless),
        }
        if faulty and self.track.wrong_answer_voids == "series":
            notes.append("A wrong answer voids its solver's results on that series of instances.")
        notes += self._notes_on_builds() + self._notes_on_settings()
        return notes + [f"{text}: {count}" for text, count in counts.items() if count]

    def _notes_on_settings(self) -> list[str]:
        """Settings that never meet on one instance give no labels, since a plugin may choose them by instance."""
        firsts: dict[str, RunResult] = {}
        mixed: dict[str, set[str]] = defaultdict(set)
        for name, result in zip(self.entrants, self.results, strict=True):
            first = firsts.setdefault(name, result)
            mixed[name].update(one for one in _SETTINGS if getattr(first, one) != getattr(result, one))
        return [
            f"The results of {name} are ranked as one solver's, though they differ in {', '.join(sorted(settings))}."
            for name, settings in sorted(mixed.items())
            if settings
        ]

    def _notes_on_builds(self) -> list[str]:
        """Their names alone do not tell which is the newer."""
        firsts: dict[str, RunResult] = {}
        for one in self.results:
            if (name := self.labels.version(one)) != one.solver:
                firsts[name] = min(firsts.get(name, one), one, key=lambda result: result.started or "")
        return [
            f"{name} first ran at {one.started}" + (f", with {', '.join(one.plugins)}" if one.plugins else "")
            for name, one in sorted(firsts.items(), key=lambda item: (item[1].solver, item[1].started or ""))
        ]


def _row(name: str, duels: list[tuple[Entry, list[Entry]]], scoring: Scoring) -> Row:
    score = math.fsum(scoring.of_entry(*duel) for duel in duels) / (len(duels) or 1 if scoring.is_mean else 1)
    times = [entry.time_s for entry, _ in duels if entry.solved]
    return Row(None, name, score, len(times), sum(entry.has_answer for entry, _ in duels), math.fsum(times))


def _merit(entry: Entry) -> tuple[bool, bool, int, float]:
    return not entry.solved, not entry.has_answer, entry.cost or 0, entry.time_s


def _series(result: RunResult) -> str:
    """`Bibd` for `Bibd-sc-06.xml`."""
    return re.split(r"[-_.]", result.instance)[0]
