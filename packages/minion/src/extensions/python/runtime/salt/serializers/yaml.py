from salt import _strict

__getattr__ = _strict(__name__)


def serialize(obj, **options):
    return __salt__["slsutil.serialize"]("yaml", obj, **options)


def deserialize(stream_or_string):
    text = stream_or_string.read() if hasattr(stream_or_string, "read") else stream_or_string
    return __salt__["slsutil.deserialize"]("yaml", text)
