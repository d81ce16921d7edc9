"""Checking a loaded model: is it fed and read as it was trained, and which methods fit it?"""
