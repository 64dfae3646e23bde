import pytest

from spacy_fairtrain.display.console import table

INTERVAL = "-0.090 [-0.103, -0.077]"


@pytest.mark.parametrize("columns", [2, 3, 5])
def test_a_wide_table_keeps_its_names_and_its_intervals_whole(columns):
    shown = table(
        ["change", *["score"] * columns], [["heavy damage by OCR", *[INTERVAL] * columns]]
    )
    assert shown.count(INTERVAL) == columns
    assert all(word in shown for word in ("change", "heavy", "damage", "OCR"))
