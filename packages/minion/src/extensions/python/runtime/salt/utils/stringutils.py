from salt import _strict

__getattr__ = _strict(__name__)


def to_str(s, encoding=None, errors="strict"):
    return s if isinstance(s, str) else str(s, encoding or "utf-8", errors)


def to_bytes(s, encoding=None, errors="strict"):
    return s.encode(encoding or "utf-8", errors) if isinstance(s, str) else bytes(memoryview(s))


to_unicode = to_str
