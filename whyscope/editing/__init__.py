"""Editing a map: what an edit means to a model, and the live work behind the canvas."""
