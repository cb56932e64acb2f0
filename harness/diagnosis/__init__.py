"""Finds the cause of a failure."""
