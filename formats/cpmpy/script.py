"""Running a script as far as it takes to get its model."""

import ast
import copy
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FrameType, ModuleType
from typing import Any

import cpmpy

from cpbenchy.formats.cpmpy.interception import CREATING, SOLVING, watching
from cpbenchy.formats.cpmpy.source import Source
from cpbenchy.support.errors import FormatError, InstanceError, describe

_MODULE = "cpbenchy_model"
_ADVICE = "assign the one to solve to a global variable `model`"


class _Stop(BaseException):
    """The script is about to solve. Its own `except Exception` must not catch this."""


class _Arguments(list[str]):
    """`sys.argv`. A script that ignored its data file would pose another instance than the user has asked for."""

    are_read = False

    def __getitem__(self, index: Any) -> Any:
        self.are_read |= index != 0
        return super().__getitem__(index)

    def __iter__(self) -> Iterator[str]:
        self.are_read = True
        return super().__iter__()

    def pop(self, index: Any = -1) -> str:
        self.are_read = True
        return super().pop(index)


class Script:
    def __init__(self, source: Source, data: Sequence[str]) -> None:
        self.source, self.data, self.arguments = source, data, _Arguments([source.path, *data])
        self.module = ModuleType(_MODULE)
        self.module.__file__ = os.path.abspath(source.path)
        self.globals = vars(self.module)
        self.holders: dict[str, Any] = {}  # the local variables of the function that has solved or returned the model
        self.creator: FrameType | None = None  # the call of the script's function that has last created a model
        self.outcome: Any = None  # the model, or a `FormatError`, once that is known

    def model_and_holders(self) -> tuple[Any, dict[str, Any]]:
        """The model, and the script's own variables, which may hold those of the model."""
        usual_arguments, sys.argv, sys.modules[_MODULE] = sys.argv, self.arguments, self.module
        try:
            with watching(SOLVING, self._see), watching(CREATING, self._note_creator):
                model = self._find_model()
        finally:
            sys.argv = usual_arguments
            sys.modules.pop(_MODULE, None)
        if self._has_unread_data():
            raise FormatError(f"the file does not read its data file {self.data[0]}, whose path is in sys.argv[1]")
        return model, {**self.globals, **(self.creator.f_locals if self.creator else {}), **self.holders}

    def _find_model(self) -> Any:
        self._execute(self.source.tree)
        if self.outcome is None and not self._is_finished():
            self.module.__name__ = "__main__"
            self._execute(self.source.main_block)
        if self.outcome is None and not self._global_models():
            self._call_builder()
        if self.outcome is not None:
            return self.outcome
        first, *others = models = self._global_models()
        if others:
            message = f"expected one cpmpy.Model, found {', '.join(models)}; {_ADVICE}"
            raise FormatError(message, line=self.source.line_that_sets(others[0]))
        return self.globals[first]

    def _is_finished(self) -> bool:
        """Whether the top level has built the whole model, so that the `__main__` block can stay out."""
        if len(names := self._global_models()) != 1 or self._has_unread_data():
            return False
        return bool(self.globals[names[0]].constraints) and not self.source.main_block_changes(names)

    def _has_unread_data(self) -> bool:
        return bool(self.data) and not self.arguments.are_read

    def _global_models(self) -> list[str]:
        """A name for each."""
        if isinstance(self.globals.get("model"), cpmpy.Model):
            return ["model"]
        return list({id(one): name for name, one in self.globals.items() if isinstance(one, cpmpy.Model)}.values())

    def _call_builder(self) -> None:
        if not (builders := self.source.builders()):
            raise FormatError("expected a cpmpy.Model in a global variable, or a function that builds one, found none")
        name, line = builders[0].name, builders[0].lineno
        if len(builders) > 1:
            names = ", ".join(one.name for one in builders)
            message = f"expected one function that builds a model, found {names}; {_ADVICE}"
            raise FormatError(message, line=builders[1].lineno)
        function = self.globals.get(name, lambda: None)  # the script may have ended before it defined that
        data = self.data if self._has_unread_data() and inspect.signature(function).parameters else ()
        try:
            inspect.signature(function).bind(*data)
        except TypeError as error:
            message = f"cannot call {name}: {error}; name a data file for each argument, or add `model = {name}(...)`"
            raise FormatError(message, line=line) from None
        self.arguments.are_read |= bool(data)
        result = self._run(lambda: function(*data))
        if self.outcome is None:
            self.holders = result if isinstance(result, dict) else {}
            parts = result if isinstance(result, tuple | list) else self.holders.values() or [result]
            if len(models := [one for one in parts if isinstance(one, cpmpy.Model)]) != 1:
                raise FormatError(f"expected {name} to return one cpmpy.Model, found {len(models)}", line=line)
            self.outcome = models[0]

    def _execute(self, tree: ast.Module) -> None:
        self._run(lambda: exec(compile(tree, self.source.path, "exec", dont_inherit=True), self.globals))

    def _run(self, code: Callable[[], Any]) -> Any:
        result = None
        try:
            result = code()
        except _Stop:
            pass
        except (InstanceError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            is_success = isinstance(error, SystemExit) and not error.code
            if self.outcome is None and not is_success:  # with an outcome, it has caught the stop and gone on
                raise self._located(error) from error
        if isinstance(self.outcome, FormatError):
            raise self.outcome
        return result

    def _located(self, error: BaseException) -> FormatError:
        path, frames = self.source.path, traceback.extract_tb(error.__traceback__)
        line = next((one.lineno for one in reversed(frames) if one.filename == path), getattr(error, "lineno", None))
        return FormatError(describe(error).removesuffix(f" ({path}:{line})"), path, line)

    def _see(self, argument: object) -> None:
        """Stop the script if it hands its model, or its own file, to a solver. It may solve other models."""
        if self.outcome is not None or self._is_own_file(argument):
            raise _Stop
        if not isinstance(argument, cpmpy.Model):
            return
        if not (frames := self._own_frames()):
            return
        holders = {name: value for frame in reversed(frames) for name, value in frame.f_locals.items()}
        names, line = [name for name, value in holders.items() if value is argument], frames[0].f_lineno
        if self.source.line_that_sets("model"):
            is_the_instance = argument is self.globals.get("model")
        else:  # one that an imported module builds and solves by itself is not
            is_the_instance = bool(names) or line in self.source.solving_lines
        if is_the_instance:
            self.holders, self.outcome = holders, self._ambiguity(line, names) or _snapshot(argument)
            raise _Stop

    def _note_creator(self, argument: object) -> None:
        if isinstance(argument, cpmpy.Model):
            self.creator = next(iter(self._own_frames()), self.creator)

    def _own_frames(self) -> list[FrameType]:
        """The calls under way that run the script's code, the innermost first."""
        return [frame for frame, _ in traceback.walk_stack(inspect.currentframe()) if frame.f_globals is self.globals]

    def _ambiguity(self, line: int, names: list[str]) -> FormatError | None:
        source = self.source
        if later := source.solves_again_after_a_change(line, names):
            message = f"the model is solved here, and after a change again at line {later}; keep only one of the two"
            return FormatError(message, line=line)
        is_only_solve = len(source.solving_lines) <= 1 and self.module.__name__ == "__main__"
        if len(source.model_lines) > 1 and not (source.line_that_sets("model") or is_only_solve):
            lines = ", ".join(map(str, source.model_lines))
            return FormatError(f"expected one cpmpy.Model, found several, at the lines {lines}; {_ADVICE}", line=line)
        return None

    def _is_own_file(self, argument: object) -> bool:
        paths: Iterable[object] = argument if isinstance(argument, list | tuple) else [argument]
        own = os.path.realpath(self.source.path)
        return any(isinstance(one, str | os.PathLike) and os.path.realpath(one) == own for one in paths)


def _snapshot(model: Any) -> Any:
    """A `finally` or a bare `except` in the script could still add to it."""
    model = copy.copy(model)
    model.constraints = list(model.constraints)
    return model
