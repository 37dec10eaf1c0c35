"""Runs a tree's Python for the Brine process that started it, which talks over descriptor 3."""

from brine_bridge import channel, dunders, requests

dunders.install()
channel.serve(requests.handle)
