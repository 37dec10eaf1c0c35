"""Runs a tree's Python for the Brine process that started it, which talks over descriptor 3.

The build puts `SOURCES` before this text: the other files of this folder, by their paths. Nothing is
read from the disk, where an upgrade may have put another release.
"""

import sys

# This script has no folder, and the one that it once had is free for anyone to make.
if not getattr(sys.flags, "safe_path", False):
    del sys.path[0]

import os
from importlib.machinery import ModuleSpec


class SourcesImporter:
    def find_spec(self, name, path, target=None):
        stem = name.replace(".", "/")
        for file, is_package in (f"{stem}/__init__.py", True), (f"{stem}.py", False):
            if file in SOURCES:
                return ModuleSpec(name, self, origin=file, is_package=is_package)
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        file = module.__spec__.origin
        exec(compile(SOURCES[file], f"<brine>/{file}", "exec"), vars(module))


os.close(4)
sys.meta_path.insert(0, SourcesImporter())

from brine_bridge import channel, dunders, requests

dunders.install()
channel.serve(requests.handle)
