"""Values as JSON, with a tag on whatever JSON would lose. wire.ts is the other end."""

import json
from collections import OrderedDict
from collections.abc import Iterator, Mapping, MappingView, Set

_SAFE_INTEGER = 2**53 - 1

# Objects from these modules are well stood in for by their text.
_SENT_AS_TEXT = {"datetime", "decimal", "ipaddress", "pathlib", "uuid"}

_REVIVERS = {"int": int, "float": float, "bytes": bytes.fromhex, "tuple": tuple, "dict": dict}


def _tagged(value):
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int):
        return int(value) if abs(value) <= _SAFE_INTEGER else {"int": str(int(value))}
    if isinstance(value, float):
        return {"float": repr(float(value))}
    if isinstance(value, (bytes, bytearray)):
        return {"bytes": value.hex()}
    if isinstance(value, Mapping):
        tag = "ordered" if isinstance(value, OrderedDict) else "dict"
        return {tag: [[_tagged(key), _tagged(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [_tagged(item) for item in value]}
    if isinstance(value, (list, range, MappingView, Iterator)):
        return [_tagged(item) for item in value]
    if isinstance(value, Set):
        # A set's own order differs from run to run, which would rewrite managed files.
        return [_tagged(item) for item in _in_order(value)]
    if type(value).__module__.partition(".")[0] in _SENT_AS_TEXT:
        return str(value)
    raise TypeError(f"a value of type '{type(value).__name__}' is not data")


def _in_order(items):
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=repr)


def _untagged(tagged):
    ((tag, body),) = tagged.items()
    return _REVIVERS[tag](body)


def encode(value):
    return json.dumps(_tagged(value)).encode() + b"\n"


def decode(line):
    return json.loads(line, object_hook=_untagged)
