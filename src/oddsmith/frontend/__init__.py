"""The rule language: text in, one checked and typed `Program` out."""
