import os
import shutil

from salt import _strict

__getattr__ = _strict(__name__)

_SYSTEM_FOLDERS = ["/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/bin"]


def which(exe=None):
    folders = os.pathsep.join(os.get_exec_path() + _SYSTEM_FOLDERS)
    return shutil.which(exe, path=folders) if exe else None


def which_bin(exes):
    return next(filter(None, map(which, exes)), None)
