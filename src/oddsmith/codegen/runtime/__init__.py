"""The code that is compiled into kernels. A change to any of it makes the cached kernels stale."""
