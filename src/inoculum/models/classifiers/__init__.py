"""Classifier families, and the table that lists them."""
