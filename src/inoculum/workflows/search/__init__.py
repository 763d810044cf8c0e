"""The exhaustive search of network topologies."""
