"""The public functions: each joins a workflow to its outputs."""
