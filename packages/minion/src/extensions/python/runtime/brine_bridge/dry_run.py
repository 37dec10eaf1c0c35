"""Holds a state to a dry run. This guards against mistakes, not against malice."""

import contextlib
import functools
import inspect
import os
import re
import shutil
import subprocess
import sys
import tempfile
from urllib.parse import parse_qs, urlsplit

from . import channel

# For each request in progress: its `_DryRun`, or None. The last is being served.
_runs = []
_installed = False

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_HARMLESS_FILES = ("/dev/null", "/dev/stdout", "/dev/stderr")

# Audit events, each with the positions of the paths that it changes and of their folders' descriptors.
_FILE_CHANGES = {
    "os.chflags": [(0, None)],
    "os.chmod": [(0, 2)],
    "os.chown": [(0, 3)],
    "os.link": [(0, 2), (1, 3)],
    "os.mkdir": [(0, 2)],
    "os.remove": [(0, 1)],
    "os.removexattr": [(0, None)],
    "os.rename": [(0, 2), (1, 3)],
    "os.rmdir": [(0, 1)],
    "os.setxattr": [(0, None)],
    "os.symlink": [(1, 2)],
    "os.truncate": [(0, None)],
    "os.utime": [(0, 3)],
}
_UNCONFINED = {"os.exec", "os.fork", "os.forkpty", "os.spawn", "os.system", "socket.sethostname"}
_HTTP_WRITE = re.compile(rb"(POST|PUT|PATCH|DELETE) \S+ HTTP/")
_CONTACTS = {"socket.connect", "socket.sendmsg", "socket.sendto", "ctypes.dlsym"}


class _DryRun:
    def __init__(self):
        # Whether the state knows of dry runs. Only then are its commands taken for looks.
        self.heeded = True
        # Temporary files and folders that it made, and so may change.
        self.scratch = []
        self.prefix = None


def _current():
    return _runs[-1] if _runs else None


def _stop(reason):
    channel.ask("would_act", reason)


def _real_path(path, folder):
    if isinstance(path, int):
        return os.path.realpath(f"/proc/self/fd/{path}")
    base = "" if folder in (None, -1) else f"/proc/self/fd/{folder}"
    return os.path.realpath(os.path.join(base, os.fsdecode(path)))


def _check_change(run, action, path, folder=None):
    real = _real_path(path, folder)
    if action == "os.mkdir" and os.path.exists(real):
        return
    if not any(f"{real}/".startswith(f"{own}/") for own in run.scratch):
        _stop(f"{action} would change {real}")


def _check_contact(run, action):
    if not run.heeded:
        _stop(f"{action} may change something, and the state never reads __opts__['test']")


def _opens_a_change(path, flags):
    # A descriptor was judged when it was opened, and a file with no name leaves no trace.
    if isinstance(path, int) or path in _HARMLESS_FILES or not flags & _WRITING:
        return False
    return not os.path.isdir(path)


def _check_database(run, name):
    """SQLite writes its files itself, where no audit event shows it."""
    path, options = os.fsdecode(name), {}
    if path.startswith("file:"):
        path, options = urlsplit(path).path, parse_qs(urlsplit(path).query)
    if path not in ("", ":memory:") and options.get("mode") not in (["ro"], ["memory"]):
        _check_change(run, "sqlite3 without mode=ro", path)


def _audit(event, args):
    run = _current()
    if not run:
        return
    if event == "open" and _opens_a_change(args[0], args[2]):
        _check_change(run, "writing", args[0])
    elif event in _FILE_CHANGES:
        for path, folder in _FILE_CHANGES[event]:
            _check_change(run, event, args[path], folder and args[folder])
    elif event in ("tempfile.mkstemp", "tempfile.mkdtemp") and not os.path.lexists(args[0]):
        run.scratch.append(_real_path(args[0], None))
    elif event == "sqlite3.connect":
        _check_database(run, args[0])
    elif event == "http.client.send" and isinstance(args[1], bytes) and _HTTP_WRITE.match(args[1]):
        _stop(f"an HTTP {args[1].split()[0].decode()} request may change something")
    elif event in _CONTACTS:
        _check_contact(run, event)
    elif event in _UNCONFINED or (event in ("os.kill", "os.killpg") and args[1] != 0):
        _stop(f"{event} may change the host")
    elif event == "os.posix_spawn" and [os.fsdecode(args[0])] != (run.prefix or [])[:1]:
        _stop(f"{event} may change the host")


def _confine(run, given):
    """Rewrites the arguments of `Popen`, so that its program sees a read-only file system."""
    _check_contact(run, "a command")
    if any(given.get(key) is not None for key in ("user", "preexec_fn")):
        _stop("a command that changes its user cannot be kept read-only")
    args = given["args"]
    argv = [args] if isinstance(args, (str, bytes, os.PathLike)) else list(args)
    argv = ["/bin/sh", "-c", *argv] if given.get("shell") else argv
    program = os.fsdecode(given.get("executable") or argv[0])
    path = os.pathsep.join(os.get_exec_path(given.get("env")))
    place = os.path.join(given.get("cwd") or "", program) if "/" in program else program
    if not shutil.which(place, path=path):
        raise FileNotFoundError(2, os.strerror(2), program)
    run.prefix = channel.ask("read_only_prefix", program, *map(os.fsdecode, argv[1:]))
    given.update(args=[*run.prefix, program, *argv[1:]], shell=False, executable=None)


def _guard_node_maker(name):
    """These have no audit event."""
    make = getattr(os, name)

    def guarded(path, *args, **kwargs):
        if _current():
            _check_change(_current(), f"os.{name}", path, kwargs.get("dir_fd"))
        return make(path, *args, **kwargs)

    setattr(os, name, guarded)


def _install():
    global _installed
    _installed = True
    # It writes a file to find a folder, once.
    with contextlib.suppress(OSError):
        tempfile.gettempdir()
    start = subprocess.Popen.__init__

    @functools.wraps(start)
    def confined_start(*args, **kwargs):
        given = inspect.signature(start).bind(*args, **kwargs).arguments
        if _current():
            _confine(_current(), given)
        start(**given)

    subprocess.Popen.__init__ = confined_start
    _guard_node_maker("mkfifo")
    _guard_node_maker("mknod")
    sys.addaudithook(_audit)


@contextlib.contextmanager
def frame(read_only):
    if read_only and not _installed:
        if not hasattr(sys, "addaudithook"):
            _stop("Python before 3.8 cannot be held to a dry run")
        _install()
    run = _DryRun() if read_only else None
    _runs.append(run)
    try:
        yield
    finally:
        for path in run.scratch if run else []:
            with contextlib.suppress(OSError):
                (shutil.rmtree if os.path.isdir(path) else os.remove)(path)
        _runs.pop()


def _codes_of(code):
    yield code
    for constant in filter(inspect.iscode, code.co_consts):
        yield from _codes_of(constant)


def _mentions_test(function, seen):
    """Whether it, or a function of its file that it names, reads the flag."""
    function = inspect.unwrap(getattr(function, "func", function))
    if not inspect.isfunction(function) or function in seen:
        return False
    seen.add(function)
    codes = list(_codes_of(function.__code__))
    names = {name for code in codes for name in code.co_names}
    if "__opts__" in names and any("test" in code.co_consts for code in codes):
        return True
    named = [function.__globals__.get(name) for name in names]
    named += inspect.getclosurevars(function).nonlocals.values()
    return any(_mentions_test(each, seen) for each in named if inspect.isfunction(each))


def begin_state(function):
    if _current():
        _current().heeded = _mentions_test(function, set())


def nested_state(function):
    """A Python state that another calls directly. Each answers for its own reading of the flag."""

    @functools.wraps(function)
    def call(*args, **kwargs):
        run = _current()
        if not run:
            return function(*args, **kwargs)
        outer = run.heeded
        begin_state(function)
        try:
            return function(*args, **kwargs)
        finally:
            run.heeded = outer

    return call


def note_test_was_read():
    if _current():
        _current().heeded = True


def is_ignored():
    """Whether this is a dry run of a state that has not read `__opts__['test']`."""
    return bool(_current()) and not _current().heeded


def allow_changes_to(scratch):
    if _current():
        _current().scratch.append(_real_path(scratch, None))
