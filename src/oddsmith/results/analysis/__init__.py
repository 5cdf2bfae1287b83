"""Raw files and exact answers in, answer tables out."""
