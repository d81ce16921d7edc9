"""Edits as data, and what an edited map does to a prediction."""
