"""`fit --states`: from a table of runs to a validated process model."""
