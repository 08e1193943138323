import numpy as np
import pandas as pd
import pytest
from spectra.file_formats import (
    ABSORBANCES,
    TRANSMITTANCES,
    WAVENUMBERS,
    format_jasco,
    format_points,
)

from copolylib.errors import InputError
from copolylib.spectra import (
    MAX_SCANS,
    list_spectrum_files,
    read_absorbances,
    read_scans,
)


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "scans").mkdir()
    fine_grid = np.arange(700.25, 2100)[::-1]
    fine_absorbances = np.interp(fine_grid, WAVENUMBERS, ABSORBANCES)
    (tmp_path / "scans/a.csv").write_bytes(format_jasco())
    (tmp_path / "scans/b.dpt").write_text(format_points(fine_absorbances, "\t", fine_grid))
    return tmp_path


def write_files(directory, *texts):
    names = [f"{index}.csv" for index in range(len(texts))]
    for name, text in zip(names, texts, strict=True):
        (directory / name).write_text(text)
    return pd.DataFrame({"file": names})


def test_files_are_resampled_to_a_common_grid(directory):
    table = pd.DataFrame({"File": ["scans/a.csv", r" scans\b.dpt", "scans/a.csv"]}, index=[2, 3, 5])
    scans = read_scans(table, directory)
    in_common_range = WAVENUMBERS > 700
    assert scans.absorbances.index.tolist() == [2, 3, 5]
    np.testing.assert_allclose(scans.absorbances.columns, WAVENUMBERS[in_common_range])
    np.testing.assert_allclose(scans.absorbances, [ABSORBANCES[in_common_range]] * 3, atol=1e-6)
    assert "from 700.25 to 1996.25" in scans.describe()
    assert "Some scans cover 600.25 to 1996.25" in scans.describe()
    with pytest.raises(InputError, match=r"row 3 .*b.dpt\): .* doesn't cover the model's range"):
        read_absorbances(table, directory, grid=WAVENUMBERS)


def test_error_lists_every_invalid_file(directory):
    table = pd.DataFrame({"file": ["~$absent.csv", "scans/a.csv", None]}, index=[2, 3, 4])
    with pytest.raises(InputError, match=r"row 2: .*absent.csv.*\n  row 4: its file cell is empty"):
        read_absorbances(table, directory)


def test_short_file_is_rejected(tmp_path):
    short_text = format_points(ABSORBANCES[100:], x=WAVENUMBERS[100:])
    table = write_files(tmp_path, format_points(), short_text, format_points())
    with pytest.raises(InputError, match=r"1 row .*\n  row 1 \(1.csv\): .* only 1000.25–1996.25"):
        read_absorbances(table, tmp_path)


def test_unit_is_a_default_for_files_that_state_none(tmp_path):
    table = write_files(tmp_path, format_points(TRANSMITTANCES), "cm-1,A\n" + format_points())
    scans = read_scans(table, tmp_path, "transmittance")
    np.testing.assert_allclose(scans.absorbances, [ABSORBANCES] * 2, atol=1e-6)
    assert "as a fraction (1) and absorbance (1)" in scans.describe()


def test_unit_that_is_wrong_for_one_file_is_rejected(tmp_path):
    table = write_files(tmp_path, format_points(), format_points(100 * TRANSMITTANCES))
    with pytest.raises(InputError, match=r"1 row .*\n  row 1 \(1.csv\): its unit differs"):
        read_absorbances(table, tmp_path, "absorbance")


@pytest.mark.parametrize(
    ("header", "remark"), [("", " (assumed: the x unit isn't stated)"), ("cm-1,A\n", "")]
)
def test_description_states_range_and_units(tmp_path, header, remark):
    text = header + format_points(x=np.linspace(1100, 2500, len(WAVENUMBERS)))
    description = read_scans(write_files(tmp_path, text, text), tmp_path).describe()
    assert description == f"Read 2 scans from 1100 to 2500 1/cm{remark}, as absorbance."


def test_scan_limit_is_checked_before_files_are_opened(tmp_path):
    table = pd.DataFrame({"file": ["absent.csv"] * (MAX_SCANS + 1)})
    with pytest.raises(InputError, match="limit is 3,000 scans"):
        read_absorbances(table, tmp_path)
    with pytest.raises(InputError, match="can't be opened"):
        read_absorbances(table, tmp_path, grid=WAVENUMBERS)


def test_list_spectrum_files_resolves_paths(tmp_path):
    table = pd.DataFrame({"FILE": [r"scans\a.csv", None, " b.dpt "]})
    assert list_spectrum_files(table, tmp_path) == [tmp_path / "scans/a.csv", tmp_path / "b.dpt"]
    assert list_spectrum_files(pd.DataFrame({"smiles_a": ["*CC*"]}), tmp_path) == []
