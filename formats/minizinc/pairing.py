"""Which data files go with which models, and which files a model includes."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from cpbenchy.formats.minizinc.syntax import COMMENT, STRING
from cpbenchy.runs.spec import Instance
from cpbenchy.support import files
from cpbenchy.support.errors import InstanceError

# Comments and strings match too, with no name, so that an `include` within them is passed over.
_INCLUDE = re.compile(rf'{COMMENT}|{STRING}|\binclude\s*"([^"]+)"')


def is_model(path: str) -> bool:
    return files.unpacked_name(path).lower().endswith(".mzn")


def is_data(path: str) -> bool:
    return files.unpacked_name(path).lower().endswith((".dzn", ".json"))


def model_text(path: str) -> str:
    """MiniZinc allows any bytes in a comment."""
    return b"".join(files.chunks(path, limit=files.MAX_TEXT_BYTES)).decode("utf-8-sig", "replace")


def included_files(path: str) -> list[str]:
    """Those beside the model, at any depth of inclusion."""
    found = [os.path.normpath(path)]
    for one in found:
        with suppress(InstanceError):  # loading will say what is wrong
            for name in filter(None, _INCLUDE.findall(model_text(one))):
                other = os.path.normpath(os.path.join(os.path.dirname(one), name))
                found += [other] if os.path.isfile(other) and other not in found else []
    return found[1:]


def pair(paths: list[str], named: list[str]) -> dict[str, list[Instance]]:
    """The instances that each model and data file stands for. `named` are the paths that were given one by one.

    Data go with the models in their folder, or else in the folder above, or else with the models that were named.
    """
    models = _whole_models(filter(is_model, paths))
    by_folder = defaultdict(list)
    for model in models:
        by_folder[_folder(model)].append(model)
    named_models = [model for model in models if model in named]
    pairs: dict[str, list[Instance]] = {path: [] for path in paths if is_model(path)}
    for data in filter(is_data, paths):
        near = by_folder[_folder(data)] or by_folder[os.path.dirname(_folder(data))] or named_models
        namesakes = [model for model in near if files.unpacked_name(data).startswith(files.unpacked_name(model)[:-4])]
        if chosen := named_models if data in named and named_models else namesakes or near:
            pairs[data] = [Instance(model, "minizinc", data) for model in chosen]
    has_data = {instance.path for instances in pairs.values() for instance in instances}
    for model in models:
        if model not in has_data:
            pairs[model] = _with_neighbours(model) or [Instance(model, "minizinc")]
    return pairs


def _with_neighbours(model: str) -> list[Instance]:
    """A model that is alone in its folder takes the `.dzn` files there."""
    beside = [os.path.join(os.path.dirname(model), name) for name in sorted(os.listdir(_folder(model)))]
    is_alone = len(_whole_models(filter(is_model, beside))) == 1
    data = [path for path in beside if files.unpacked_name(path).lower().endswith(".dzn")]
    return [Instance(model, "minizinc", path) for path in data if is_alone]


def _whole_models(paths: Iterable[str]) -> list[str]:
    models = list(paths)
    parts = {os.path.abspath(part) for model in models for part in included_files(model)}
    return [model for model in models if os.path.abspath(model) not in parts]


def _folder(path: str) -> str:
    return os.path.dirname(os.path.abspath(path))
