"""What the data themselves say: their distribution, their dependence, and the effects in a planned study."""
