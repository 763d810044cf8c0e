"""Planning experiments. The constructions are our own, since importing pydoe takes over a second."""
