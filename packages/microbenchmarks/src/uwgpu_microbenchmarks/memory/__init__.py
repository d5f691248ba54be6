"""How fast bytes move."""
