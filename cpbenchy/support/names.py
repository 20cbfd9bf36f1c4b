"""Names for instances that tell them apart, and are as short as that allows."""

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


def distinct_names(instances: Mapping[Key, tuple[str, str, str | None]]) -> dict[Key, str]:
    """Each is given by its name, its path and that of its data. Those with the same paths keep the same name."""
    names = {key: instance[0] for key, instance in instances.items()}
    counts, namesakes = Counter(names.values()), defaultdict(list)
    for key, name in names.items():
        if counts[name] > 1:
            namesakes[name].append(key)
    for keys in namesakes.values():
        own = _shortest_endings({instances[key][2] or instances[key][1] for key in keys})
        models = _shortest_endings({instances[key][1] for key in keys})
        needs_model = len(own) < len({instances[key][1:] for key in keys})
        for key in keys:
            _, path, data = instances[key]
            names[key] = f"{models[path]}+{own[data]}" if data and needs_model else own[data or path]
    return names


def _shortest_endings(paths: set[str]) -> dict[str, str]:
    parts = {path: path.split(os.sep) for path in paths}
    for length in range(1, max(map(len, parts.values())) + 1):
        endings = {path: os.sep.join(own[-length:]) for path, own in parts.items()}
        if len(set(endings.values())) == len(paths):
            break
    return endings
