"""The record of a run. docs/results.md gives each field's meaning."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

SCHEMA = 2
_MEASURED_LIMITS = ("walltime_s", "cputime_s")


@dataclass(kw_only=True)
class RunResult:
    schema: int = SCHEMA
    run_id: str
    instance: str
    format: str | None = None
    solver: str
    engine: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    cores: int = 1
    limits: dict[str, float | None] = field(default_factory=dict)
    rules: str | None = None
    status: str = "unknown"
    objective: int | None = None
    sense: str | None = None
    bound: int | None = None
    checked: bool | None = None
    error: str | None = None
    best_found_s: float | None = None
    parse_s: float | None = None
    transform_s: float | None = None
    solve_s: float | None = None
    walltime_s: float = 0.0
    cputime_s: float = 0.0
    waited_s: float | None = None
    memory_mib: float | None = None
    termination: str | None = None
    exitcode: int | None = None
    executor: str | None = None
    reliable: bool = False
    started: str | None = None
    host: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    path: str | None = None
    data: str | None = None
    instance_id: str | None = None
    command: str | None = None
    build: str | None = None
    format_build: str | None = None
    setup: str | None = None
    plugins: list[str] | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    # These are not stored. They are set when a folder is read.
    folder: str | None = field(default=None, init=False, compare=False)  # if it is read together with others
    awaits_rerun: bool = field(default=False, init=False, compare=False)  # an interrupted --rerun is to replace it
    label: str | None = field(default=None, init=False, compare=False)  # the solver as tables name it

    @property
    def key(self) -> str:
        """Tells it from the result of the same run in another folder."""
        return f"{self.folder}/{self.run_id}" if self.folder else self.run_id

    @property
    def has_solution(self) -> bool:
        return self.status in ("optimal", "feasible")

    @property
    def solved(self) -> bool:
        """A final answer within the limits: a proof, or a solution of an instance without an objective."""
        is_final = self.status in ("optimal", "unsat") or (self.status == "feasible" and self.objective is None)
        return is_final and self.checked is not False and not self.termination and not self.exceeded_limit()

    def exceeded_limit(self) -> str | None:
        for name in _MEASURED_LIMITS:
            if (limit := self.limits.get(name)) and getattr(self, name) > limit:
                return name.removesuffix("_s")
        return None


FIELDS = [one.name for one in fields(RunResult) if one.init]


class Results(list[RunResult]):
    def to_pandas(self) -> pandas.DataFrame:
        """A row for each result, with the columns `solved` and `label` besides its fields."""
        import pandas

        frame = pandas.DataFrame([vars(result) for result in self], columns=FIELDS)
        for name in "objective", "bound", "seed":  # as floats, which is how pandas holds gaps, large ones would change
            values = [getattr(result, name) for result in self]
            fits = all(value is None or (isinstance(value, int) and abs(value) < 2**63) for value in values)
            frame[name] = pandas.array(values, "Int64" if fits else object)
        return frame.assign(solved=[one.solved for one in self], label=[one.label or one.solver for one in self])
