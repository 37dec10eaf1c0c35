from collections import OrderedDict  # Modules import it from here.

from salt import _strict

__getattr__ = _strict(__name__)
