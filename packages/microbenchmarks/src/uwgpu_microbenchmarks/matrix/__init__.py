"""Matrix units, through subgroup matrices, and attention with and without them."""
