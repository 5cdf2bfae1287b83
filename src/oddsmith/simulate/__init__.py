"""Plays games: the stream, the interpreter that defines them, and the kernels that hurry."""
