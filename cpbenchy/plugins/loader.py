"""The short way to read a format of one's own."""

from typing import Any

from cpbenchy.runs.spec import Instance
from cpbenchy.support import files


class Loader:
    """Override `load`, and select the class with `--loader file.py:Class`."""

    def load(self, instance: Instance) -> Any:
        """Return the instance as a `cpmpy.Model` or a `Problem`. Raise `FormatError` to refuse a broken file."""
        raise NotImplementedError(f"{type(self).__name__} has no load(self, instance)")

    def read(self, path: str) -> str:
        """The file's text, decompressed, without a byte order mark, and with `\\n` at the ends of lines."""
        return files.text(path)
