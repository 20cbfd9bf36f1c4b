"""The short way to bring a search of one's own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from cpbenchy.plugins.base import Plugin
from cpbenchy.support.errors import UsageError, did_you_mean

if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from cpbenchy.problem import Problem
    from cpbenchy.runs.spec import RunSpec
    from cpbenchy.search.shape import Shape
    from cpbenchy.search.task import Task

SEED_LIMIT = 2_000_000_000  # competitions draw 32 unsigned bits, which is more than solvers take


class Engine(Plugin):
    """Override `search`, and select the engine with `-p file.py -s NAME`, or with `-s auto+NAME` beside the others."""

    name = ""  # by default, that of the class in lower case
    formats: Collection[str] | None = None  # those of the instances that it takes; None means all
    kinds: Collection[type] | None = None  # of constraints that it takes; `task.problem` has the others decomposed
    defaults: ClassVar[Mapping[str, Any]] = {}  # of `task.params`; if there are any, no other parameter is accepted
    max_cores: float = 1  # that one process of it can use; `math.inf` means any number
    uses_seed = True  # so copies with other seeds are worth running on spare cores
    is_heuristic = False  # it gets longer turns while it improves, and it ends when the other engines do

    def search(self, task: Task) -> bool | None:
        """Report solutions to the task. Return True if no better one is left. It runs in a process of its own."""
        raise NotImplementedError(f"{type(self).__name__} has no search(self, task)")

    def takes(self, problem: Problem) -> bool:
        return True

    # The rest is for the engines that come with cpbenchy.

    is_engine = True
    variant = ""  # as in `pysat:kissat404`
    is_built_in = False  # it calls `task.ready` itself, once it has loaded the instance
    checks_its_solutions = False
    restarts = False  # it gains more from a heuristic's solution than it loses by starting again
    joins_after_s = 0.0  # until then it takes no turns from the others, but it does take a core that is free
    is_silent = False  # it reports only at its end
    is_compiled = False  # an experiment prepares it ahead of the runs, since that takes long the first time
    is_program = False  # it has `run` in the place of `search`, and at a stop it is asked for its last solution
    writes_proofs = False  # of unsatisfiability, to the file `task.proof`
    fixed_search_params: ClassVar[Mapping[str, Any]] = {}  # which make it follow the instance's search annotations
    logging_params: ClassVar[Mapping[str, Any]] = {}  # which make it log its search

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.name = vars(cls).get("name") or cls.__name__.lower()

    @classmethod
    def is_more_than_a_base(cls) -> bool:
        return cls.search is not Engine.search or super().is_more_than_a_base()

    @property
    def label(self) -> str:
        return f"{self.name}:{self.variant}" if self.variant else self.name

    @property
    def parameter_prefix(self) -> str:
        """As in `-P ortools.KEY=VALUE`."""
        return self.name

    def run(self, task: Task, spec: RunSpec, folder: str) -> bool:
        """The search of a program. The folder is for its files, and is removed afterwards."""
        raise NotImplementedError

    def modules(self) -> list[str]:
        """Those that it cannot do without."""
        return [type(self).__module__]

    def modules_in_use(self) -> Collection[str]:
        """With those that it imports only when it searches. Finding them may take a second."""
        return self.modules()

    def check_installed(self) -> None:
        """Raises `UsageError` if it cannot run here."""

    def substitute(self, shape: Shape | None, is_alone: bool) -> Engine | None:
        """Another interface to the same solver, for an instance that only that one takes."""
        return None

    def refusal(self, shape: Shape | None, format: str | None) -> str | None:
        """Why it does not take the instance. The shape is None if that is a CPMpy model."""
        formats = [self.formats] if isinstance(self.formats, str) else self.formats
        if formats is not None and format not in formats:
            return f"the engine {self.label} takes only the formats {', '.join(formats)}"
        if shape and not self.takes(shape.problem):
            return f"the engine {self.label} does not take this instance"
        return None

    def settings(self, shape: Shape | None, spec: RunSpec, cores: int) -> dict[str, Any]:
        """The parameters that suit the instance and the run. Those of the user and of plugins win over them."""
        return {}

    def copies_differ(self, shape: Shape | None) -> bool:
        """Whether a further copy would search in another way."""
        return self.uses_seed

    def varied(self, params: dict[str, Any], copy: int) -> dict[str, Any]:
        """The parameters of a further copy. They count from 1."""
        return params

    def has_parameter(self, key: str, value: Any) -> bool | None:
        """None if that cannot be told. It may import the solver."""
        return key in self.defaults if self.defaults else None

    def check_params(self, params: Mapping[str, Any]) -> None:
        """A quick check before the search, since on an easy instance the engine may never start."""
        for key in sorted(params.keys() - self.defaults.keys()) if self.defaults else ():
            hint = did_you_mean(key, self.defaults) or f"; its parameters are: {', '.join(self.defaults)}"
            raise UsageError(f"the engine {self.name} has no parameter {key!r}{hint}")

    def prepare(self, params: Mapping[str, Any]) -> None:
        """Import and compile all that a search needs, and check the parameters."""
        self.check_params(params)

    def compiled_files(self) -> list[str]:
        """After `prepare`: the files with its compiled code, and those whose change outdates that code."""
        return []
