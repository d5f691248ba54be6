"""Sending a run to a server."""
