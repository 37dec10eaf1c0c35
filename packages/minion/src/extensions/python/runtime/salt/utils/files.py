import os
import tempfile

from salt import _strict

__getattr__ = _strict(__name__)


def fopen(path, mode="r", *args, **options):
    if "b" not in mode:
        options.setdefault("encoding", "utf-8")
    return open(path, mode, *args, **options)


def mkstemp(*args, close_fd=True, **options):
    descriptor, path = tempfile.mkstemp(*args, **options)
    if not close_fd:
        return descriptor, path
    os.close(descriptor)
    return path
