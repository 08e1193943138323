"""The exercises as an nbgrader course: writing the assignments, and grading the submissions."""

from copolylib.course.seeds import derive_seed

__all__ = ["derive_seed"]
