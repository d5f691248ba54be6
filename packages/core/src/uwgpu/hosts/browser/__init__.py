"""Measures a plan in an installed browser."""
