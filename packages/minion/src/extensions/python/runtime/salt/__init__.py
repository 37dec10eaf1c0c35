"""The few names of Salt's library that trees' own modules import most. This is not Salt."""

import importlib
import importlib.util
import sys


class NotSupplied(AttributeError):
    """A module reached for a part of Salt's library that is not here."""


def _strict(name):
    """A module's `__getattr__`. Trees use submodules that they never import, as Salt has done so."""

    def missing(member):
        dotted = f"{name}.{member}"
        if "__path__" in vars(sys.modules[name]) and importlib.util.find_spec(dotted):
            return importlib.import_module(dotted)
        raise NotSupplied(dotted)

    return missing


__getattr__ = _strict(__name__)
