"""Decides which results are expected: by a baseline where it has an entry, else by rules."""
