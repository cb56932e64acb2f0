"""What a case is made of. Workers import this package, so it needs only NumPy."""
