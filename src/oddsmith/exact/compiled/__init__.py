"""Large games: compiled code finds the states, and solves them in floats with a sound bound."""
