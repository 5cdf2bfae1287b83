"""Best play: from a game with choices to its value and a strategy."""
