"""Models that run a whole fermentation or community forward from its start."""
