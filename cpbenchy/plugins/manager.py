"""The plugin manager: where plugins come from, and the checks before any work."""

import inspect
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import pluggy

from cpbenchy.plugins.base import Plugin
from cpbenchy.plugins.references import Reference
from cpbenchy.registry import EXPERIMENT_PLUGINS, WORKER_PLUGINS
from cpbenchy.support.errors import UsageError, describe, did_you_mean, nearest
from cpbenchy.support.importing import created, installed

LOCAL_PLUGIN = "cpbenchy_conf.py"
_WORKER_PREFIX = "cpbenchy_worker_"


class PluginManager(pluggy.PluginManager):
    def __init__(self, worker_hooks: ModuleType, parent_hooks: ModuleType | None = None) -> None:
        """A worker needs no `parent_hooks`: it never calls them, and its parent has checked their names."""
        super().__init__("cpbenchy")
        for specifications in filter(None, (parent_hooks, worker_hooks)):
            self.add_hookspecs(specifications)
        self._checked_prefix = "" if parent_hooks else _WORKER_PREFIX
        self.is_sent_to_workers = True  # so each object must be one that another process can create again
        self.origins: dict[str, str] = {}  # by the plugin's name
        self._references: dict[str, Reference] = {}  # by name, in the order of loading
        self._loaded: set[tuple[Any, str]] = set()

    def load(
        self, asked_for: Sequence[str], built_in: Mapping[str, str] = WORKER_PLUGINS, objects: Sequence[Any] = ()
    ) -> None:
        for text in asked_for:
            if text.startswith("no:"):
                self.set_blocked(text[3:])
        for name, text in built_in.items():
            self._load(Reference(*text.split(":")), "built in", name)
        if not os.environ.get("CPBENCHY_DISABLE_PLUGIN_AUTOLOAD"):
            for name, reference in installed("cpbenchy").items():
                self._load(Reference(*reference.split(":")), "installed", name)
        if os.path.isfile(LOCAL_PLUGIN):
            self._load(Reference(LOCAL_PLUGIN), "in the current folder")
        for text in asked_for:
            if not text.startswith("no:"):
                self._load(Reference.parse(text), "asked for")
        for plugin in objects:
            self._load_object(created(plugin))

    def worker_references(self) -> dict[str, Reference]:
        """Of the plugins that a worker must load again. Those that other plugins have registered stay here."""
        return {name: one for name, one in self._references.items() if self._works_in_the_worker(self.get_plugin(name))}

    def _works_in_the_worker(self, plugin: Any) -> bool:
        hooks = self.get_hookcallers(plugin) if plugin is not None else None
        return _is_engine(plugin) or any(hook.name.startswith(_WORKER_PREFIX) for hook in hooks or ())

    def _load_object(self, plugin: Any) -> None:
        if name := self.register(plugin):
            self.origins[name] = "asked for"
            if self.is_sent_to_workers and self._works_in_the_worker(plugin):
                self._references[name] = Reference.to(plugin)
        for observer in _classes_in(plugin) if name and isinstance(plugin, ModuleType) else ():
            self._load_object(getattr(plugin, observer)())

    def _load(self, reference: Reference, origin: str, name: str | None = None) -> None:
        name = name or str(reference)
        aliases = [name, reference.source, os.path.basename(reference.source), reference.attribute or name]
        if any(map(self.is_blocked, aliases)) or self.has_plugin(name):
            return
        plugin = reference.resolve()
        # A plugin that is named twice, however it is spelt, is loaded once.
        is_module = isinstance(plugin, ModuleType)
        identity = (plugin if is_module else type(plugin), reference.arguments.strip("() "))
        if identity in self._loaded:
            return
        self._loaded.add(identity)
        self.origins[name], self._references[name] = origin, reference
        self.register(plugin, name)
        if is_module and origin != "built in":
            for observer in _classes_in(plugin):
                self._load(Reference(reference.source, observer), origin)
        elif origin == "asked for" and isinstance(plugin, Plugin) and not plugin.is_engine and plugin.formats == ():
            raise UsageError(f"{name} observes no format: set formats, for example to ('xcsp3',), or to None for all")
        elif origin == "asked for" and not (self.get_hookcallers(plugin) or _is_engine(plugin)):
            hint = "; select it with --loader" if hasattr(plugin, "load") else ""
            raise UsageError(f"{name} has no hook and no observer method{hint}")

    def register(self, plugin: Any, name: str | None = None) -> str | None:
        name = name or getattr(plugin, "__name__", None) or f"{type(plugin).__name__}-{len(self.list_name_plugin())}"
        if isinstance(self.get_plugin(name), ModuleType) and not isinstance(plugin, ModuleType):
            name = f"{name}:{type(plugin).__name__}"  # a module has registered an object under its own name
        if name not in EXPERIMENT_PLUGINS:
            self._check_hook_names(plugin, name)
        try:
            return super().register(plugin, name)
        except pluggy.PluginValidationError as error:
            raise UsageError(str(error)) from None

    def _check_hook_names(self, plugin: Any, name: str) -> None:
        hooks = [hook for hook, caller in vars(self.hook).items() if caller.has_spec()]
        for attribute in dir(plugin):
            marked = self.parse_hookimpl_opts(plugin, attribute)
            hook = (marked.get("specname") or attribute) if marked else attribute
            if not hook.startswith(self._checked_prefix):
                continue
            if marked and hook not in hooks and not marked.get("optionalhook"):
                raise UsageError(f"{name}: {hook} is no hook{did_you_mean(hook, hooks)}")
            is_function = hook.startswith("cpbenchy_") and inspect.isroutine(inspect.getattr_static(plugin, attribute))
            if not marked and is_function and nearest(hook, hooks, cutoff=0.9):
                hint = "" if hook in hooks else did_you_mean(hook, hooks)
                raise UsageError(f"{name}: {hook} lacks the decorator @cpbenchy.hookimpl{hint}")


@contextmanager
def blaming_plugins() -> Iterator[None]:
    """Before any work, an error in a plugin ends the command, with the place in the plugin's file."""
    try:
        yield
    except Exception as error:
        raise UsageError(describe(error)) from error


def _classes_in(module: ModuleType) -> list[str]:
    """The names of the module's own public observers and engines, other than those that only serve as a base there."""
    own = {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, type)
        and issubclass(value, Plugin)
        and f"{value.__module__}.".startswith(f"{module.__name__}.")
        and not name.startswith("_")
    }
    bases = {base for kind in own.values() for base in kind.__mro__[1:]}
    return [name for name, kind in own.items() if kind not in bases or kind.is_more_than_a_base()]


def _is_engine(plugin: object) -> bool:
    return isinstance(plugin, Plugin) and plugin.is_engine
