"""What the workflow's rules call. Importing it loads no Numba, SciPy or Matplotlib."""
