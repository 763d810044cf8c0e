"""Lab files and the roles of their columns."""
