import functools
import json

from salt import _strict

__getattr__ = _strict(__name__)

load, loads = json.load, json.loads
dump = functools.partial(json.dump, ensure_ascii=False)
dumps = functools.partial(json.dumps, ensure_ascii=False)
