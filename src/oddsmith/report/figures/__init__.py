"""The kinds of figure, one a module. Each `charts` yields those that an experiment calls for."""
