"""Turns a `Program` into distributions of states, and its loops into models."""
