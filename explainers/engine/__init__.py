"""Devices, batching, compiled inference, progress and cancelling."""
