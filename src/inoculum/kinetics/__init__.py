"""Growth and inactivation formulas."""
