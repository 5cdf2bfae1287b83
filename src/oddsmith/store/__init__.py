"""Keeps the import path that `Results` had in version 1."""
