"""Hot loops, compiled by numba. Importing this takes a third of a second, so only an engine's own process does."""

import inspect
import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from numba.core import caching
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numpy.typing import NDArray

from cpbenchy.search.preparing import SPARE_CACHE
from cpbenchy.support.arrays import Ints

Function = TypeVar("Function", bound=Callable[..., Any])

Indices = NDArray[np.uint32]  # unsigned, which spares each lookup the test for counting from the end
Floats = NDArray[np.float64]
Table = Annotated[Ints, "two axes"]
IndexTable = Annotated[Indices, "two axes"]

NEVER = 1 << 62  # later or dearer than anything, with room to add

_READ_ONLY = "CPBENCHY_READ_ONLY_CACHE"
cached_files: list[str] = []  # of the functions so far
_waiting: list[tuple[Any, Any]] = []  # functions with their signatures, each after those that it calls
_TYPES: dict[Any, Any] = {
    int: numba.int64,
    bool: numba.boolean,
    float: numba.float64,
    Ints: numba.int64[::1],
    Floats: numba.float64[::1],
    Table: numba.int64[:, ::1],
    Indices: numba.uint32[::1],
    IndexTable: numba.uint32[:, ::1],
}


class _Locator(caching.InTreeCacheLocator):  # type: ignore[misc]
    def ensure_cache_path(self) -> None:
        """numba would write a file to test the folder, and pass over a warm cache that it cannot write to."""

    def get_source_stamp(self) -> int:
        """The names of the cached files tell their source, and a copy of a warm installation stays warm."""
        return 0


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (_Locator,)

    def __init__(self, function: Callable[..., Any], folder: str) -> None:
        super().__init__(function)
        self._cache_path = self._impl.locator._cache_path = folder
        self._cache_file = caching.IndexDataCacheFile(folder, self._impl.filename_base, source_stamp=0)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """The original first imports all of the compiler, which takes a quarter of a second."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)

    def files_for(self, signature: Any) -> list[str]:
        """The index and the code, or nothing if either cannot be read."""
        with suppress(OSError):
            name = self._cache_file._load_index().get(self._index_key(signature, cpu_target.target_context.codegen()))
            if name and os.access(path := self._cache_file._data_path(name), os.R_OK):
                return [self._cache_file._index_path, path]
        return []

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not os.environ.get(_READ_ONLY):
            with suppress(OSError):  # the disk is full
                super().save_overload(signature, compiled)
                cached_files.extend(self.files_for(signature))


def _cache_for(function: Callable[..., Any], signature: Any) -> _Cache | None:
    """The first that holds the function, or else the first that can be written."""
    source = inspect.getfile(function)
    usual = [kind(function, source).get_cache_path() for kind in (_Locator, caching.UserWideCacheLocator)]
    if spare := os.environ.get(SPARE_CACHE):
        usual.append(os.path.join(spare, os.path.basename(os.path.dirname(source))))
    chosen = [caching.UserProvidedCacheLocator(function, source).get_cache_path()] if numba.config.CACHE_DIR else []
    for folders in chosen, usual:
        for folder in folders:
            if files := (found := _Cache(function, folder)).files_for(signature):
                cached_files.extend(files)
                return found
        if not os.environ.get(_READ_ONLY) and (writable := next(filter(_is_writable, folders), None)):
            return _Cache(function, writable)
    return None


@cache
def _is_writable(folder: str) -> bool:
    with suppress(OSError):
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return True
    return False


def njit(function: Function) -> Function:
    """Compile now, for the annotated types: those above, and NamedTuples of them. So an import warms the cache.

    The function cannot allocate arrays. If its name starts with an underscore, only compiled code can call it.
    Both halve the time to compile. Each function is cached as soon as it is done, so even short runs make progress.
    """
    signature = tuple(_field_types(function))
    options: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    options["no_cpython_wrapper"] = function.__name__.startswith("_")
    # numba renames finished files into place, but the index before the code. Killed in between, it would later load
    # the code of an older source, unless that has another name.
    function.__qualname__ += f"_{_fingerprint(Path(inspect.getfile(function)).parent):x}"
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError):  # the user has set NUMBA_CACHE_LOCATOR_CLASSES, and none of those applies
        dispatcher._cache = _cache_for(function, signature) or dispatcher._cache
    _waiting.append((dispatcher, signature))
    if not function.__name__.startswith("_"):
        # Cached code holds its callees, so those are needed only to compile.
        is_cached = isinstance(dispatcher._cache, _Cache) and dispatcher._cache.files_for(signature)
        for waiting, types in [_waiting.pop()] if is_cached else _waiting:
            if not waiting.signatures:
                waiting.compile(types)
                waiting.disable_compile()
    return cast(Function, dispatcher)


@cache
def _fingerprint(folder: Path) -> int:
    """Of all sources that a function there can use. numba would watch only the function's own file."""
    return zlib.crc32(b"".join(path.read_bytes() for path in [*sorted(folder.glob("*.py")), Path(__file__)]))


def _field_types(owner: Any) -> list[Any]:
    hints = [hint for name, hint in get_type_hints(owner, include_extras=True).items() if name != "return"]
    tuples: Any = numba.types.BaseTuple
    return [_TYPES.get(hint) or tuples.from_types(_field_types(hint), hint) for hint in hints]


def random_state(draw: np.random.Generator) -> Ints:
    return draw.integers(1, NEVER, 1)


@njit
def random_below(state: Ints, limit: int) -> int:
    """Marsaglia's xorshift. The state is one number, which is not 0."""
    bits = state[0]
    bits ^= bits << 13
    bits ^= (bits >> 7) & ((1 << 57) - 1)
    bits ^= bits << 17
    state[0] = bits
    return ((bits & 0x7FFFFFFF) * limit) >> 31


def files_in_use() -> list[str]:
    """The cached files, with the sources and numba, since a change to those outdates the cache."""
    return [*cached_files, *map(str, Path(__file__).parent.rglob("*.py")), numba.__file__]
