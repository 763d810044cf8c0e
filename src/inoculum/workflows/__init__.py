"""The user's questions, each answered with a typed result."""
