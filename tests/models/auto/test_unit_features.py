import numpy as np
from models.auto.synthetic_polymers import CHLORIDE

from copolylib.models.auto.unit_features import UnitFeatures


def test_dot_products_match_manual_substructure_counts():
    units = UnitFeatures.from_smiles(["*CC*", CHLORIDE])
    # Polyethylene has CH2 twice at each of two radii. PVC has three distinct atoms, and shares
    # only the CH2 of radius 0.
    np.testing.assert_array_equal(units.compute_dot_products(units, 0), [[8, 2], [2, 6]])
