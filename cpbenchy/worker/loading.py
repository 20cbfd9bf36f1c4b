"""The built-in plugin `formats`: it loads an instance with `--loader`, or else by its format."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cpbenchy.plugins.markers import hookimpl
from cpbenchy.plugins.references import Reference
from cpbenchy.registry.detection import candidates, remark_on
from cpbenchy.registry.formats import FORMATS, refuse_needless_data
from cpbenchy.support import files
from cpbenchy.support.errors import FormatError, InstanceError, UsageError, describe, did_you_mean
from cpbenchy.support.importing import imported

if TYPE_CHECKING:
    from cpbenchy.runs.spec import Instance
    from cpbenchy.worker.context import WorkerContext


@hookimpl(trylast=True)
def cpbenchy_worker_load(ctx: WorkerContext) -> Any:
    instance = ctx.spec.instance
    if (reference := ctx.options.get("loader")) and (loaded := with_loader(reference, instance)) is not None:
        return loaded
    is_known = instance.format in FORMATS and ctx.options.get("stdout")
    if is_known and (remark := remark_on(instance.path, str(instance.format), ctx.options.get("format"))):
        ctx.record("format", remark)  # which the output prints as a comment
    ctx.is_read_by_format = True
    return load_by_format(instance)


def load_by_format(instance: Instance) -> Any:
    choices = ", ".join(FORMATS)
    if instance.format is None and len(names := candidates(instance.path)) > 1:
        raise FormatError(f"the content is both {' and '.join(names)}; say which with --format")
    for row in FORMATS.values() if instance.format is None else ():
        if row.data_alone and files.unpacked_name(instance.path).lower().endswith(row.data_suffixes):
            raise FormatError(imported(row.data_alone)(instance.path))
    if instance.format is None:
        raise FormatError(f"expected a known format ({choices}), found none; name it with --format, or use --loader")
    if instance.format not in FORMATS:
        raise UsageError(
            f"unknown format {instance.format!r}{did_you_mean(instance.format, FORMATS)}\nThe formats are: {choices}"
        )
    refuse_needless_data(instance.format, instance.data)
    if isinstance(load := imported(reference := FORMATS[instance.format].load), type):
        return with_loader(reference, instance)
    return load(*instance.paths)


def with_loader(reference: str, instance: Instance) -> Any:
    loader = Reference.parse(reference).resolve()
    if not hasattr(loader, "load"):
        raise UsageError(f"expected file.py:Class with a method load(self, instance) for --loader, found {reference}")
    return load_with(loader, reference, instance)


def load_with(loader: Any, name: str, instance: Instance) -> Any:
    try:
        return loader.load(instance)
    except (InstanceError, MemoryError):
        raise
    except Exception as error:
        raise FormatError(f"the loader {name} failed: {describe(error)}") from error
