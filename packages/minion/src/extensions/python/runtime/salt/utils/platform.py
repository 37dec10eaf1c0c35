from salt import _strict

__getattr__ = _strict(__name__)


def is_linux():
    return True


def _never():
    """Brine runs on Linux alone, and has no proxy minions."""
    return False


is_windows = is_darwin = is_freebsd = is_sunos = is_proxy = _never
