"""Puts a workload on a backend: the logic that every host shares."""
