"""An audit's intervals are by author even if nobody says so."""

import pandas as pd
import pytest
from auditing import audited
from helpers import one, said


@pytest.mark.parametrize("route", ["--gold=label", "--task=textcat"])
@pytest.mark.parametrize("field", ["Verfasser", "unit"])
def test_a_field_that_names_the_unit_is_taken(tmp_path, route, field):
    labels = ["a", "b"] * 24
    columns = {"text": [f"Text {n}" for n in range(48)], "label": labels}
    columns |= {
        "llm": ["a"] * 16 + labels[16:],
        field: [name for name in "PQRSTU" for _ in range(8)],
    }
    pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    audits = [
        audited(tmp_path / "t.csv", route, "--predicted=llm", *more)
        for more in ([], ["--unit", field], ["--unit=none"])
    ]
    taken, named, none = (one(each.overall, metric="accuracy", label="(all)") for each in audits)
    assert (taken["units"], named["units"], none["units"]) == (6, 6, 48)
    assert taken["low"] == named["low"] < none["low"] and said(audits[0], "unit_taken")
