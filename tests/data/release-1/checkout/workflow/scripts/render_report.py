"""Draws the figures and writes the report of the experiment named on the command line."""

import sys

import oddsmith
from oddsmith.errors import exiting_on_error
from oddsmith.report.build import build_report

with exiting_on_error():
    build_report(oddsmith.load(sys.argv[1]))
