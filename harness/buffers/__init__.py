"""Generates input data, and places operands in guarded, poisoned memory."""
