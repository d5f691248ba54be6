"""Every question that the API and the pages ask of the stored results."""

from .questions import HEADLINES, Queries

__all__ = ["HEADLINES", "Queries"]
