"""Model families and the model file."""
