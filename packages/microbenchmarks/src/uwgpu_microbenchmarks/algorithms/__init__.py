"""Whole algorithms, each with a fast variant and slow ones that teach."""
