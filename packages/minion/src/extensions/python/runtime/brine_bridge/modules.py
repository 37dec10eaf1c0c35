"""Imports a tree's modules, and finds their names and functions."""

import functools
import importlib
import importlib.util
import inspect
import os
import site
import sys
import types

_PACKAGE = "brine_tree"
_LOADING = object()

# By path: a `Loaded`, the reason why the module declined, or `_LOADING`.
_loaded = {}
_folders = []
_generation = 0


class Loaded:
    def __init__(self, name, module):
        self.name = name
        aliases = getattr(module, "__func_alias__", {})
        self.functions = {
            aliases.get(own, own): getattr(module, own)
            for own in getattr(module, "__load__", dir(module))
            if not own.startswith("_") and _is_the_trees(getattr(module, own))
        }
        # Whether its `mod_init` has yet to say that it is done.
        self.needs_init = "mod_init" in self.functions


def _is_the_trees(member):
    if isinstance(member, functools.partial):
        return True
    return inspect.isfunction(member) and (member.__module__ or "").startswith(_PACKAGE)


def follow(generation):
    """After a sync or `reload_modules`, forgets the modules and finds newly installed libraries."""
    global _generation
    if generation == _generation:
        return
    _generation = generation
    for name, module in list(sys.modules.items()):
        origin = vars(module).get("__file__") if inspect.ismodule(module) else None
        if name.startswith(_PACKAGE) or (origin or "").startswith(tuple(_folders)):
            del sys.modules[name]
    sys.path[:] = [folder for folder in sys.path if folder not in _folders]
    _folders.clear()
    _loaded.clear()
    site.addsitepackages(None)
    importlib.invalidate_caches()


def _package_of(folder):
    """A package for one folder, so that its files can import each other by either kind of name."""
    if folder not in _folders:
        _folders.append(folder)
        sys.path.append(folder)
    name = f"{_PACKAGE}_{_folders.index(folder)}"
    sys.modules.setdefault(name, types.ModuleType(name)).__path__ = [folder]
    return name


def _name_of(module, default):
    """The name that a module goes by, and None; or else None, and why it declines."""
    if not hasattr(module, "__virtual__"):
        return default, None
    answer, reason = module.__virtual__(), None
    if isinstance(answer, tuple):
        answer, reason = (*answer, None)[:2]
    if not answer:
        return None, f"__virtual__ returned False{f': {reason}' if reason else ''}"
    return answer if isinstance(answer, str) else getattr(module, "__virtualname__", default), None


def _import(path):
    folder, file = os.path.split(path)
    stem = file[: -len(".py")]
    spec = importlib.util.spec_from_file_location(f"{_package_of(folder)}.{stem}", path)
    module = sys.modules.get(spec.name)
    if module is None:
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[spec.name]
            raise
    # Modules set their own defaults under these names, expecting Salt to replace them.
    from .dunders import NAMES, opts

    vars(module).update(NAMES)
    if inspect.isfunction(vars(module).get("__init__")):
        module.__init__(opts)
    name, reason = _name_of(module, stem)
    return reason or Loaded(name, module)


def load(path):
    """A `Loaded`, the reason why the module declines, or None while it is still being loaded."""
    if path not in _loaded:
        _loaded[path] = _LOADING
        try:
            _loaded[path] = _import(path)
        except BaseException:
            _loaded.pop(path, None)
            raise
    return None if _loaded[path] is _LOADING else _loaded[path]


def function(path, name):
    loaded = load(path)
    if not isinstance(loaded, Loaded):
        raise KeyError(f"{name}: {loaded}")
    return loaded.functions[name]
