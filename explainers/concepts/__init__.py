"""Concepts: take pieces of pictures, learn a dictionary of their activations, and score its atoms."""
