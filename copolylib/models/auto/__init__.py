"""`auto`, the recommended model for a table of copolymers. docs/auto.md gives the method."""

from copolylib.models.auto.estimator import Auto

__all__ = ["Auto"]
