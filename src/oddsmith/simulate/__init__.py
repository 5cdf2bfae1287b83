"""Plays trials: the stream, and shards of trials from a kernel and the interpreter."""
