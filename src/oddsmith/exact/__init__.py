"""Solves a `Program` exactly, by carrying a distribution of states through it."""
