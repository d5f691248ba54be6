"""The search for a benchmark's best configuration, and the tables that ship its winners."""
