"""Every question that the API and the pages ask of the stored results."""

from .queries import Queries

__all__ = ["Queries"]
