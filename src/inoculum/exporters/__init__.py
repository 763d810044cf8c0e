"""A model as a file that needs no Inoculum. Each format renders the same `Portable`, and knows no family."""
