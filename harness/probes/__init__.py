"""Explores backends with cases that nobody wrote: identify, compare and fuzz."""
