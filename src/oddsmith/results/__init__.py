"""Results: raw files and tables, how they are made, and how they are audited."""
