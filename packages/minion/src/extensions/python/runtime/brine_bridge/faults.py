"""An exception as Brine is told of it."""

import re

from salt import NotSupplied
from salt.exceptions import SaltException

# The labels under which `#!py` sources were compiled.
rendered_sources = set()


def _trace(error):
    places, entry = [], error.__traceback__
    while entry:
        places.append((entry.tb_frame.f_code.co_filename, entry.tb_lineno))
        entry = entry.tb_next
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 1))
    return [[path, line, path in rendered_sources] for path, line in reversed(places)]


def _missing_from_salt(error):
    """The part of Salt that a module wanted, if that is what went wrong."""
    if isinstance(error, NotSupplied):
        return str(error)
    if not isinstance(error, ImportError) or (error.name or "").partition(".")[0] != "salt":
        return None
    member = re.match(r"cannot import name '(\w+)'", str(error))
    return f"{error.name}.{member[1]}" if member else error.name


def describe(error):
    missing = _missing_from_salt(error)
    if missing:
        reason = f"Brine does not supply {missing}"
    elif isinstance(error, SaltException):
        reason = str(error)
    else:
        reason = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
    return {"reason": reason, "trace": _trace(error)}
