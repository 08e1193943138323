"""The reference run agrees with the claims' rules, and the documentation with the reference run."""

import json
import math
import runpy
from pathlib import Path

import pytest

from copolylib.study.claims import load_claims
from copolylib.study.reference import REFERENCE_DIRECTORY, read_reference_claims
from copolylib.study.verdicts import judge_interval

ROOT = Path(__file__).parents[1]
CLAIMS, ROWS = load_claims(), read_reference_claims()


def test_documentation_is_generated_from_reference_run():
    generate_files = runpy.run_path(str(ROOT / "scripts/update_docs.py"))["generate_files"]
    stale = [
        path.name for path, content in generate_files().items() if path.read_bytes() != content
    ]
    assert stale == [], "Run python scripts/update_docs.py."
    assert "<!-- begin tallies -->" in (ROOT / "README.md").read_text(encoding="utf-8")


def test_reference_run_has_every_claim_from_paper_profile():
    assert set(ROWS) == set(CLAIMS)
    records = json.loads((REFERENCE_DIRECTORY / "records.json").read_bytes())
    for row in ROWS.values():
        assert records[row["notebook"]]["parameters"]["profile"] == "paper"
        assert row["data"] != "practice"
        assert row["source"] == "this run"


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_reference_row_follows_its_rule(claim):
    row = ROWS[claim.id]
    assert (row["claim"], row["scope"]) == (claim.text, claim.scope)
    if row["verdict"] == "not testable":
        assert not row["estimate"] or not claim.relation or row["data"] == "simulated"
        return
    assert (row["relation"], float(row["margin"])) == (claim.relation, claim.margin)
    assert float(row["claimed"]) == pytest.approx(claim.value)
    low, high = float(row["low"] or math.nan), float(row["high"] or math.nan)
    verdict = judge_interval((low, high), claim.relation, claim.value, claim.margin, claim.baseline)
    # Another choice that the paper leaves open can withhold a rejection.
    assert row["verdict"] == verdict or (verdict, row["verdict"]) == (
        "not reproduced",
        "inconclusive",
    )
    if row["scope"] == "replication":
        assert row["data"] == "original"
        assert low == high or (low < high and int(row["repeats"]) >= 10)
    if row["verdict"] == "not reproduced":
        assert claim.causes
