"""The trials of a track: generated instances, edge cases, an instance of each kind, and SIGTERM."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import cycle
from random import Random

import hypothesis

from cpbenchy.testing import Case, edge_cases, hard_case, instances
from cpbenchy.testing.conformance.trial import Binary, Trial
from cpbenchy.testing.kinds import typical_cases
from cpbenchy.testing.strategies import GOALS, QUIET

# Shares of the time for each format. The edge cases and the kinds are few, and are all sent.
_GENERATING, _SHRINKING, _SIGNALS = 0.4, 0.45, 0.25
_MOST_SIGNALS = 4
_SHRINKING_PATIENCE = 40  # runs that find no shorter instance
_SMALLER_SIZES, _HARD_SIZES = (1, 3, 10, 30), (100, 300)


class _OutOfTime(BaseException):
    """Ends hypothesis's search, which would catch an `Exception`."""


class _Fault(Exception):
    pass


class Suite:
    def __init__(self, binary: Binary, format: str, seconds: float, examples: int, seed: int) -> None:
        self.binary, self.format, self.seconds, self.examples, self.seed = binary, format, seconds, examples, seed
        self.traits = binary.track.traits

    def stages(self) -> dict[str, Callable[[], list[Trial]]]:
        """Those on small instances."""
        return {"generated instances": self._generated, "edge cases": self._edges, "other kinds": self._kinds}

    def _generated(self) -> list[Trial]:
        """After a fault, hypothesis goes on with ever smaller instances."""
        trials: dict[str, Trial] = {}
        deadline, most_trials, shortest = self._deadline(_GENERATING), math.inf, math.inf

        @hypothesis.seed(self.seed)
        @hypothesis.settings(QUIET, max_examples=self.examples, derandomize=False, verbosity=hypothesis.Verbosity.quiet)
        @hypothesis.given(instances(self.format, *self.traits))
        def conforms(case: Case) -> None:
            nonlocal deadline, most_trials, shortest
            if case.text not in trials:
                if (trials and time.monotonic() > deadline) or len(trials) >= most_trials:
                    raise _OutOfTime
                trials[case.text] = trial = self.binary.try_on(case)
                if trial.fault and shortest == math.inf:
                    deadline = self._deadline(_SHRINKING)
                if trial.fault and len(case.text) < shortest:
                    shortest, most_trials = len(case.text), len(trials) + _SHRINKING_PATIENCE
            if trials[case.text].fault:
                raise _Fault

        with suppress(_Fault, _OutOfTime):
            conforms()
        return list(trials.values())

    def _edges(self) -> list[Trial]:
        return self._until_a_fault(map(self.binary.try_on, edge_cases(self.format, *self.traits)))

    def _kinds(self) -> list[Trial]:
        edges = {case.text for case in edge_cases(self.format, *self.traits)}
        others = (case for case in typical_cases(self.format, *self.traits) if case.text not in edges)
        return self._until_a_fault(map(self.binary.try_on, others))

    def signals(self) -> list[Trial]:
        """On hard instances. A track that has both goals gets each, whatever the budget."""
        has_both = len({case.has_objective for case in typical_cases(self.format, *self.traits)}) > 1
        others = [trait for trait in self.traits if trait not in GOALS]
        variants = [[goal, *others] for goal in GOALS] if has_both else [self.traits]
        random, trials, deadline = Random(self.seed), list[Trial](), self._deadline(_SIGNALS)
        for number, traits in zip(range(_MOST_SIGNALS), cycle(variants), strict=False):
            if number >= len(variants) and time.monotonic() > deadline:
                break
            moment = round(random.uniform(*self.binary.track.sigterm_after), 2)
            for size in _HARD_SIZES:
                trials.append(trial := self._stopped(traits, moment, size))
                if trial.fault:
                    return trials + self._until_a_fault(self._smaller(traits, moment), self._deadline(_SIGNALS))
                if trial.ending.was_signalled:
                    break
        return trials

    def _smaller(self, traits: Sequence[str], moment: float) -> Iterator[Trial]:
        """An instance that the binary nearly finishes in time would not repeat the fault on a quieter machine."""
        for size in _SMALLER_SIZES:
            trial = self._stopped(traits, moment, size)
            is_by_signal = trial.fault and trial.ending.was_signalled
            if not is_by_signal or self._stopped(traits, 2 * moment, size).ending.was_signalled:
                yield trial

    def _stopped(self, traits: Sequence[str], moment: float, size: int) -> Trial:
        return self.binary.try_on(hard_case(self.format, *traits, size=size, seed=self.seed), moment)

    def _until_a_fault(self, trials: Iterator[Trial], deadline: float = math.inf) -> list[Trial]:
        done = []
        for trial in trials:
            done.append(trial)
            if trial.fault or time.monotonic() > deadline:
                break
        return done

    def _deadline(self, share: float) -> float:
        return time.monotonic() + share * self.seconds
