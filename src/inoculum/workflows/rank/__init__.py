"""Simulating candidate designs with a fitted model, ranking them, and choosing what to try next."""
