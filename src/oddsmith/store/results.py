"""`Results` and `load` under the import path of version 1. Import them from `oddsmith`."""

from oddsmith.api.results import Results, load

__all__ = ["Results", "load"]
