"""Searches a param for the value that meets a target, or that is best."""
