"""Times kernels whose results have been checked, and holds them to their budgets."""
