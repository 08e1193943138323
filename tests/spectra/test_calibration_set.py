import numpy as np
import pandas as pd
import pytest
from spectra.file_formats import (
    ABSORBANCES,
    WAVENUMBERS,
)

from copolylib.errors import InputError
from copolylib.spectra import (
    check_calibration_range,
    read_absorbances,
)


@pytest.mark.parametrize(
    ("missing", "message"),
    [(slice(0, 50), "covers only 800.25–1996.25"), (slice(50, 250), "missing or saturated at 57%")],
)
def test_scan_that_narrows_the_range_is_rejected(missing, message):
    absorbances = np.tile(ABSORBANCES, (3, 1))
    absorbances[1, missing] = np.nan
    with pytest.raises(InputError, match=f"1 row .*\n  row b: .*{message}"):
        check_calibration_range(WAVENUMBERS, absorbances, ["a", "b", "c"])


def test_range_that_all_scans_lack_is_no_loss():
    table = pd.DataFrame([ABSORBANCES] * 3, columns=WAVENUMBERS)
    table.iloc[:, :150] = np.nan
    check_calibration_range(WAVENUMBERS, table.to_numpy(), table.index)
    np.testing.assert_array_equal(read_absorbances(table, ".").columns, WAVENUMBERS[150:])
