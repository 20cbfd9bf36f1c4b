"""The model of a script or a pickle, with a name for each of its variables."""

import copy
import pickle
import sys
from contextlib import redirect_stdout
from typing import Any

import cpmpy

from cpbenchy.formats.cpmpy.modules import fresh_imports_beside
from cpbenchy.formats.cpmpy.naming import named_variables
from cpbenchy.formats.cpmpy.script import Script
from cpbenchy.formats.cpmpy.source import Source, content_of, is_pickle
from cpbenchy.support.errors import FormatError, UsageError, describe, located


def load_cpmpy(path: str, *data: str) -> Any:
    """What the file prints goes to standard error, since standard output is for the answer."""
    content = content_of(path)
    with located(path), fresh_imports_beside(path), redirect_stdout(sys.stderr):
        if not is_pickle(content):
            model, holders = Script(Source(path, content), data).model_and_holders()
        elif data:
            raise UsageError(f"{data[0]}: a pickled model has no data file")
        else:
            model, holders = _unpickled(content), {}
        model = copy.copy(model)
        model.own_variables = named_variables(model, holders)
        if not model.own_variables:
            raise FormatError("expected a model with variables, found one without any")
    return model


def _unpickled(content: bytes) -> Any:
    try:
        model = pickle.loads(content)
    except MemoryError:
        raise
    except Exception as error:
        raise FormatError(f"cannot be unpickled: {describe(error)}") from error
    if not isinstance(model, cpmpy.Model):
        raise FormatError(f"expected a pickled cpmpy.Model, found a {type(model).__name__}")
    return model
