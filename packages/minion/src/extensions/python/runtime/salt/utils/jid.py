from datetime import datetime, timezone

from salt import _strict

__getattr__ = _strict(__name__)


def gen_jid(opts=None):
    return datetime.now(timezone.utc).strftime("%Y%m%d%H%M%S%f")
