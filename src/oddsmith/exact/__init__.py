"""Exact answers: `build` makes a `model` of a game, and `solvers` solve it. Call `solve`."""
