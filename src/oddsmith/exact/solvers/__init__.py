"""Solves models. Nothing here knows of programs or questions."""
