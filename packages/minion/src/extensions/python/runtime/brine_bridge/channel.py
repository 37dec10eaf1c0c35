"""Questions and answers in both directions. While one end waits, it serves the other."""

import itertools
import os
import select
import signal
import threading
import time

from salt import exceptions

from . import faults, wire

_DESCRIPTOR = 3
_GRACE_SECONDS = 2

os.set_inheritable(_DESCRIPTOR, False)
os.set_blocking(_DESCRIPTOR, True)
_input = open(_DESCRIPTOR, "rb", closefd=False)
_output = open(_DESCRIPTOR, "wb", closefd=False)

# A module may call `__salt__` from several threads.
_reading, _writing = threading.Lock(), threading.Lock()
_numbers = itertools.count(1)
_answers = {}
_in_progress = []
_handle = None


class WouldAct(BaseException):
    """Ends a dry run that was about to act. `except Exception` does not catch it."""


def _write(line):
    with _writing:
        _output.write(line)
        _output.flush()


def tell(*message):
    _write(wire.encode(list(message)))


def _answer(number, operation, args):
    _in_progress.append(number)
    try:
        line = wire.encode(["value", number, _handle(operation, *args)])
    except BaseException as error:  # sys.exit() in a module fails only that call.
        line = wire.encode(["fault", number, faults.describe(error)])
    _in_progress.pop()
    _write(line)


def _await(number):
    while True:
        with _reading:
            if number in _answers:
                return _answers.pop(number)
            line = _input.readline()
            if not line:
                raise SystemExit
            kind, other, *rest = wire.decode(line)
            if kind != "ask":
                _answers[other] = (kind, rest[0])
                continue
        _answer(other, *rest)


def ask(operation, *args):
    """Asks Brine, on behalf of the request that is being served."""
    number = next(_numbers)
    tell("ask", number, _in_progress[-1], operation, list(args))
    kind, value = _await(number)
    if kind == "value":
        return value
    name, message = value
    raise WouldAct(message) if name == "WouldAct" else getattr(exceptions, name)(message)


def _end_with_brine():
    """Brine may be killed outright, while the main thread is busy in a module."""
    hangup = select.poll()
    hangup.register(_DESCRIPTOR, select.POLLHUP)
    hangup.poll()
    if _in_progress:
        os.killpg(0, signal.SIGKILL)
    # A thread that a module left behind must not keep this process alive.
    time.sleep(_GRACE_SECONDS)
    os._exit(0)


def serve(handle):
    global _handle
    _handle = handle
    threading.Thread(target=_end_with_brine, daemon=True).start()
    _await(None)
