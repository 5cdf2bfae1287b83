"""Passes from a `Program` to another, or to facts about it."""
