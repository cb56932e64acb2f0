"""Judges an output against what is expected of it."""
