"""Planning experiments. The constructions are our own, since pydoe is slow to import."""
