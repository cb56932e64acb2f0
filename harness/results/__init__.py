"""Results, and the saved run that holds them."""
