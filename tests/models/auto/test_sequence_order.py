import pytest
from models.auto.synthetic_polymers import NITRILE, STYRENE, compute_features, make_row


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"architecture": "random"}, 0),
        ({"architecture": "block"}, -1),
        ({"architecture": "alternating"}, 1),
        # The mean of 2p(1 - p) for p from 0 to 1 is 1/3, against 1/2 in a random chain.
        ({"architecture": "gradient"}, -1 / 3),
        ({"sequence": "AAAABBBB"}, -0.5),
    ],
)
def test_order_is_unlike_neighbor_fraction_relative_to_random_chain(columns, expected):
    polymers = compute_features(make_row((STYRENE, 0.5), (NITRILE, 0.5), **columns))
    assert [polymers.order[0, 0], polymers.pair_order[0, 0]] == pytest.approx([expected] * 2)
