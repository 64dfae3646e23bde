"""The number for a model to predict may be given as a date."""

import pytest
from helpers import write_jsonl

from spacy_fairtrain import InputError, read_corpus


def years_read(tmp_path, dates):
    rows = [{"text": f"Letter {number}.", "label": date} for number, date in enumerate(dates)]
    docs = read_corpus(write_jsonl(tmp_path / "a.jsonl", rows), task="regression")
    return [doc.cats["value"] for doc in docs]


def test_dates_are_years_and_unknown_ones_are_left_out(tmp_path):
    dates = ["1650-1659", "c. 1820", "1819-06", "", "n.d.", "1111-01-01", "1745/6"]
    assert years_read(tmp_path, dates) == [1654.5, 1820, 1819, 1746]


def test_a_century_is_no_year(tmp_path):
    with pytest.raises(InputError, match="'18--' is no number, and no date within ten years"):
        years_read(tmp_path, ["1820", "1821", "18--"])
