"""Reads what a user brings and prepares it as the model expects."""
