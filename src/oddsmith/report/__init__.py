"""Turns tables into figures and pages."""
