"""Takes stored results down to their rolls, and proves that nothing was altered."""
