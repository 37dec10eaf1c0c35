"""The system calls of inotify(7), for the inotify beacon. Node's own watcher hides which event it was."""

import ctypes
import errno
import os
import struct

_HEADER = struct.Struct("iIII")
_libc = ctypes.CDLL(None, use_errno=True)

# By the caller's own key, which a Python that has been started afresh does not know.
_descriptors = {}


def start(key):
    descriptor = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    if descriptor < 0:
        reason = os.strerror(ctypes.get_errno())
        raise OSError(f"{reason}; see the sysctl fs.inotify.max_user_instances")
    _descriptors[key] = descriptor


def add(key, watches):
    """For each path and mask: the number of its watch, or the name of an error."""

    def one(path, mask):
        watch = _libc.inotify_add_watch(_descriptors[key], path.encode(), ctypes.c_uint32(mask))
        return watch if watch >= 0 else errno.errorcode[ctypes.get_errno()]

    return [one(path, mask) for path, mask in watches]


def remove(key, watches):
    for watch in watches:
        _libc.inotify_rm_watch(_descriptors[key], watch)


def read(key):
    """The events that wait, each as its watch, mask and name."""
    try:
        data = os.read(_descriptors[key], 2**20)
    except BlockingIOError:
        return []
    events, at = [], 0
    while at < len(data):
        watch, mask, _, length = _HEADER.unpack_from(data, at)
        at += _HEADER.size + length
        events.append([watch, mask, data[at - length : at].rstrip(b"\0").decode(errors="replace")])
    return events


def stop(key):
    if key in _descriptors:
        os.close(_descriptors.pop(key))
