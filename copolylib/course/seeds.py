"""A student's seed, and the cell of an assignment that sets it."""

import zlib

SEED_CELL_ID = "student-seed"
# NumPy and Keras take seeds below 2**32, and an exercise may add to this one.
SEED_LIMIT = 10**9


def derive_seed(student_id: str | int) -> int:
    """Return the seed that draws a student's exercise data.

    Parameters
    ----------
    student_id : str or int
        A number is its own seed, and an empty id gives 0. Case and outer spaces are ignored.

    Returns
    -------
    int
    """
    text = str(student_id).strip().casefold()
    return (int(text) if text.isdecimal() else zlib.crc32(text.encode())) % SEED_LIMIT


def format_seed_cell(student_id: str) -> str:
    """Return the source of the cell that sets `student_seed` from `student_id`."""
    return (
        "from copolylib.course import derive_seed\n\n"
        "# Put your student id between the quotes. It draws your data, and grading uses it.\n"
        f"student_id = {student_id!r}\n"
        "student_seed = derive_seed(student_id)"
    )
