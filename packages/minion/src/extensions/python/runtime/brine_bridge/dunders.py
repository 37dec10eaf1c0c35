"""`__salt__`, `__pillar__` and the like. Each stands for the data of the request being served."""

import builtins
import contextlib
import copy
import logging
import os
from collections.abc import Mapping, MutableMapping

from . import channel, dry_run, modules

# For each request in progress, the mappings that it has read. The last is being served.
_frames = []
# Brine sends a mapping again only when it has changed.
_held = {}
_environment = dict(os.environ)


class _Data(MutableMapping):
    """One of Brine's mappings, fetched when a request first reads it."""

    def __init__(self, name):
        self._name = name

    def value(self):
        frame, name = _frames[-1], self._name
        if name not in frame:
            fresh = channel.ask("mapping", name)
            if fresh is not None:
                _held[name] = fresh
            # One call's `__opts__['test'] = False` must not reach the next.
            frame[name] = {**_held[name], "grains": grains} if name == "opts" else _held[name]
        return frame[name]

    def __getitem__(self, key):
        return self.value()[key]

    def __setitem__(self, key, item):
        self.value()[key] = item

    def __delitem__(self, key):
        del self.value()[key]

    def __iter__(self):
        return iter(self.value())

    def __len__(self):
        return len(self.value())

    def __repr__(self):
        return repr(self.value())

    def copy(self):
        return dict(self.value())

    __copy__ = copy

    def __deepcopy__(self, memo):
        return copy.deepcopy(self.value(), memo)


class _Opts(_Data):
    def __getitem__(self, key):
        if key == "test":
            dry_run.note_test_was_read()
        return self.value()[key]


class _Grains(_Data):
    """A pillar compile notes which grains it depends on, so there each is asked for by name."""

    def __getitem__(self, key):
        frame = _frames[-1]
        if not frame["grains_watched"] or "grains" in frame:
            return self.value()[key]
        found = channel.ask("grain", key)
        if not found:
            raise KeyError(key)
        return found[0]


class _Module:
    """`__salt__.cmd`, on the way to `__salt__.cmd.run`."""

    def __init__(self, functions, name):
        self._functions, self._name = functions, name

    def __getattr__(self, name):
        try:
            return self._functions[f"{self._name}.{name}"]
        except KeyError as error:
            raise AttributeError(*error.args) from None


class _Functions(Mapping):
    """Brine's execution functions or states, by their dotted names."""

    def __init__(self, name, call, wrap=lambda function: function):
        self._name, self._call, self._wrap = name, call, wrap

    def __getitem__(self, name):
        found = isinstance(name, str) and channel.ask(self._name, name)
        if not found:
            raise KeyError(name)
        if found is True:
            return lambda *args, **kwargs: self._call(name, list(args), kwargs)
        return self._wrap(modules.function(*found))

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return _Module(self, name)

    def __iter__(self):
        return iter(channel.ask(self._name))

    def __len__(self):
        return len(channel.ask(self._name))


class _ToBrine(logging.Handler):
    _LEVELS = ((logging.ERROR, "error"), (logging.WARNING, "warn"), (logging.INFO, "info"))

    def emit(self, record):
        level = next((name for least, name in self._LEVELS if record.levelno >= least), "debug")
        try:
            channel.tell("log", level, self.format(record))
        except Exception:  # A slip in a message must not fail the module that logs it.
            self.handleError(record)


def _call_salt(name, args, kwargs):
    answer = channel.ask("call_salt", dry_run.is_ignored(), name, args, kwargs)
    value, is_scratch, changes_minion = answer
    if is_scratch:
        dry_run.allow_changes_to(value)
    if changes_minion:
        for changed in ("grains", "pillar"):
            _frames[-1].pop(changed, None)
    return value


def _call_states(*call):
    # Not `opts["test"]`, which would count as the calling state's own look at the flag.
    return channel.ask("call_states", bool(opts.value()["test"]), *call)


opts, grains, pillar, low = _Opts("opts"), _Grains("grains"), _Data("pillar"), _Data("low")
salt = _Functions("salt", _call_salt)
states = _Functions("states", _call_states, dry_run.nested_state)
context = {}

NAMES = {
    "__opts__": opts,
    "__grains__": grains,
    "__pillar__": pillar,
    "__low__": low,
    "__salt__": salt,
    "__states__": states,
    "__context__": context,
}


def install():
    """As built-ins they also reach the files that a module imports."""
    vars(builtins).update(NAMES)
    logging.basicConfig(level=logging.DEBUG, format="%(message)s", handlers=[_ToBrine()])
    # Salt adds this level, and modules use it.
    logging.Logger.trace = logging.Logger.debug


def _follow_environment(wanted):
    """Takes over the job's changes to the environment, and leaves those that modules made."""
    global _environment
    before, _environment = _environment, wanted
    for name in before.keys() - wanted.keys():
        os.environ.pop(name, None)
    os.environ.update(wanted.items() - before.items())


@contextlib.contextmanager
def frame(saltenv, environment, umask, grains_watched, read_only):
    _follow_environment(environment)
    outer_saltenv, outer_umask = getattr(builtins, "__env__", None), os.umask(umask)
    builtins.__env__ = saltenv
    _frames.append({"grains_watched": grains_watched})
    try:
        with dry_run.frame(read_only):
            yield
    finally:
        _frames.pop()
        builtins.__env__ = outer_saltenv
        os.umask(outer_umask)
