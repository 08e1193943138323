from hypothesis import given
from hypothesis import strategies as st

from copolylib.io.cell_values import parse_number


@given(st.floats(-1e9, 1e9))
def test_parse_number_round_trips_with_either_decimal_mark(number):
    assert parse_number(repr(number), ".") == number
    assert parse_number(repr(number).replace(".", ","), ",") == number
    assert parse_number(f"{number:,.2f}", ".") == round(number, 2)
