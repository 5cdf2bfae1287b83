"""A class for each kind of question: its syntax, tally, interval, exact value and test."""
