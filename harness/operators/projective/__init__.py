"""What the two warps share, whose positions come from a matrix."""
