"""Probes that say why a device is as fast as it is."""
