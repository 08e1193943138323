"""A lab's table as the data of a notebook."""

import pytest

from copolylib.errors import InputError
from copolylib.study.own_data import MIN_ROWS, read_own_table


@pytest.fixture
def lab_sheet(tmp_path):
    rows = [f"St,BA,{row}:{100 - row},{row},{300 + row}" for row in range(1, MIN_ROWS + 1)]
    lines = ["Monomer 1,Monomer 2,Feed ratio,Tg (°C),Td5 (°C)", *rows, "QX7,,tbd,,"]
    (tmp_path / "lab.csv").write_text("\n".join(lines), encoding="utf-8")
    return str(tmp_path / "lab.csv")


def test_target_keeps_its_unit_and_only_tg_k_is_converted(lab_sheet, capsys):
    table, dropped_count = read_own_table(lab_sheet, ["td5", "tg_k"])
    assert dropped_count == 1
    assert table.loc[0, ["td5", "tg_k", "fraction_a"]].tolist() == pytest.approx(
        [301, 274.15, 0.01]
    )
    assert table.attrs["headers"] == {"td5": "Td5 (°C)", "tg_k": "tg_k"}
    assert "feed ratio" in capsys.readouterr().out


def test_unknown_target_lists_columns(lab_sheet):
    with pytest.raises(InputError, match=r"no column 'tm'.*Td5"):
        read_own_table(lab_sheet, ["tm"])


def test_bead_table_raises(tmp_path):
    lines = ["sequence,y", *(f"{'A' * count}B,{count}" for count in range(MIN_ROWS))]
    (tmp_path / "beads.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match="needs repeat units"):
        read_own_table(str(tmp_path / "beads.csv"), ["y"])
