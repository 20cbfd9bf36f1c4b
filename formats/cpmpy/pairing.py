"""Which data files go with which scripts in an experiment."""

from collections.abc import Callable

from cpbenchy.runs.spec import Instance
from cpbenchy.support import files


def pair(models: list[str], others: list[str], is_data: Callable[[str], bool]) -> dict[str, list[Instance]]:
    """The instances that each script and data file stands for. Each script gets each data file."""
    scripts = [path for path in models if files.unpacked_name(path).lower().endswith(".py")]
    if not (data := list(filter(is_data, others)) if scripts else []):
        return {}
    instances = {path: [Instance(script, "cpmpy", path) for script in scripts] for path in data}
    return {script: [] for script in scripts} | instances
