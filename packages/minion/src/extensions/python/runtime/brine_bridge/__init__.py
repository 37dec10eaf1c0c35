"""The Python end of the bridge. It needs Python 3.7 or later, and only the standard library."""
