"""A game as a typed `Program`, and the interpreter that defines what one means."""
