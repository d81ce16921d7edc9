"""Turns a name, a file, a model card or a live object into a network to explain."""
