from salt import _strict

__getattr__ = _strict(__name__)
