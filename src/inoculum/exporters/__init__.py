"""Models as files that work without Inoculum."""
