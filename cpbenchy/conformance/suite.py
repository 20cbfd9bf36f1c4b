"""The trials of a track: generated instances, its edge cases, and SIGTERM at random moments."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from random import Random

import hypothesis

from cpbenchy.conformance.trial import Binary, Trial
from cpbenchy.testing import Case, edge_cases, hard_case, instances
from cpbenchy.testing.strategies import QUIET

# Shares of the time for each format.
_GENERATING, _SHRINKING, _EDGES, _SIGNALS = 0.4, 0.45, 0.3, 0.25
_MOST_SIGNALS = 4
_SHRINKING_PATIENCE = 40  # runs that find no shorter instance
_SMALLER_SIZES = (1, 3, 10, 30)


class _OutOfTime(BaseException):
    """Ends hypothesis's search, which would catch an `Exception`."""


class _Fault(Exception):
    pass


class Suite:
    def __init__(self, binary: Binary, format: str, seconds: float, examples: int, seed: int) -> None:
        self.binary, self.format, self.seconds, self.examples, self.seed = binary, format, seconds, examples, seed
        self.traits = binary.track.traits

    def stages(self) -> dict[str, Callable[[], list[Trial]]]:
        stages = {"generated instances": self._generated, "edge cases": self._edges}
        return stages | ({"SIGTERM at random moments": self._signals} if self.binary.track.answers_sigterm else {})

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
                if time.monotonic() > deadline or len(trials) >= most_trials:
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
        return self._until_a_fault(map(self.binary.try_on, edge_cases(self.format, *self.traits)), _EDGES)

    def _signals(self) -> list[Trial]:
        random = Random(self.seed)
        moments = [round(random.uniform(*self.binary.track.sigterm_after), 2) for _ in range(_MOST_SIGNALS)]
        trials = self._until_a_fault((self._stopped(moment) for moment in moments), _SIGNALS)
        if trials[-1].fault:
            trials += self._until_a_fault(self._smaller(moments[len(trials) - 1]), _SIGNALS)
        return trials

    def _smaller(self, moment: float) -> Iterator[Trial]:
        """An instance that the binary nearly finishes in time would not repeat the fault on a quieter machine."""
        for size in _SMALLER_SIZES:
            trial = self._stopped(moment, size)
            if not (trial.fault and trial.ending.was_signalled) or self._stopped(2 * moment, size).ending.was_signalled:
                yield trial

    def _stopped(self, moment: float, size: int = 100) -> Trial:
        return self.binary.try_on(hard_case(self.format, *self.traits, size=size, seed=self.seed), moment)

    def _until_a_fault(self, trials: Iterator[Trial], share: float) -> list[Trial]:
        done, deadline = [], self._deadline(share)
        for trial in trials:
            done.append(trial)
            if trial.fault or time.monotonic() > deadline:
                break
        return done

    def _deadline(self, share: float) -> float:
        return time.monotonic() + share * self.seconds
