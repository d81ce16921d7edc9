"""Turns a catalogue name, a model card or a live module into a network to explain."""
