from salt import _strict

__getattr__ = _strict(__name__)


def split(orig, sep=None):
    """As str.split, but a separator at the very end starts no further item."""
    items = orig.split(sep)
    return iter(items[:-1] if items[-1:] == [""] else items)
