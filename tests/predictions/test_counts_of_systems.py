"""Corrected counts of any system's labels, and reading a large table."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import one, said

from spacy_fairtrain import InputError, corrected_counts
from spacy_fairtrain.predictions import frames
from spacy_fairtrain.storage.sources import single_file


def corpus(rows=4000, seed=0):
    """The system misses half of the sermons in the early group, and few in the late one."""
    random = np.random.default_rng(seed)
    is_early = np.arange(rows) < rows / 5
    truth = random.random(rows) < 0.4
    found = truth & (random.random(rows) < np.where(is_early, 0.5, 0.95))
    names = np.array(["other", "sermon"])
    columns = {"truth": names[truth * 1], "pred": names[found * 1]}
    return pd.DataFrame(columns | {"period": np.where(is_early, "early", "late")})


def counted(frame, is_checked, **more):
    frame = frame.assign(gold=frame["truth"].where(is_checked)).drop(columns="truth")
    return corrected_counts(frame, gold="gold", predicted="pred", groups=["period"], **more)


def test_the_count_is_near_the_difference_estimate_and_its_interval_holds_the_truth():
    frame = corpus()
    is_checked = frame.index % 8 == 0
    row = one(counted(frame, is_checked), group="early", label="sermon")
    early = frame[frame["period"] == "early"]
    has, given = early["truth"] == "sermon", early["pred"] == "sermon"
    shortfall = (has * 1 - given)[early.index % 8 == 0].mean()
    assert (row["raw"], row["checked"], row["documents"]) == (given.sum(), 100, 800)
    assert row["corrected"] == pytest.approx(given.sum() + 800 * shortfall, rel=0.02)
    assert row["raw"] < row["low"] < has.sum() < row["high"] < 1.4 * has.sum()


@pytest.mark.parametrize("by", ["period", "pred"])
def test_a_sample_of_equal_numbers_from_unequal_kinds_is_weighted(by):
    frame = corpus(20_000)
    counts = counted(frame, frame.sample(frac=1, random_state=0).groupby(by).cumcount() < 1500)
    row = one(counts, group="(all)", label="sermon")
    assert row["corrected"] == pytest.approx((frame["truth"] == "sermon").sum(), rel=0.025)
    assert said(counts.attrs, "sample_weighted") == counts.attrs["notes"][0]


def test_what_the_sample_cannot_show_gets_no_estimate():
    frame = corpus()
    counts = counted(frame, (frame["period"] == "late") & (frame.index % 4 == 0))
    assert counts.groupby("group")["corrected"].count().to_dict() == {
        "(all)": 0,
        "early": 0,
        "late": 2,
    }
    counts = counted(frame, (frame["period"] == "early") | (frame.index % 8 == 0))
    whole = one(counts, group="early", label="sermon")
    assert whole["low"] == whole["high"] == (frame["truth"][:800] == "sermon").sum()
    with pytest.raises(InputError, match="No row has a value in 'gold'"):
        counted(frame, frame.index < 0)


def test_errors_that_gather_in_books_widen_the_interval():
    frame = corpus().assign(book=np.arange(4000) // 40)
    frame.loc[frame["book"] % 3 == 0, "pred"] = "other"
    is_checked = frame["book"] % 5 == 0
    by_book = counted(frame, is_checked, unit="book").iloc[1]
    by_row = counted(frame, frame.index % 5 == 0).iloc[1]
    with pytest.raises(InputError, match="name them as the unit"):
        counted(frame, is_checked)
    assert by_book["annotated_units"] == 20
    assert by_book["high"] - by_book["low"] > 1.5 * (by_row["high"] - by_row["low"])


def test_several_labels_and_sums_of_numbers():
    frame = pd.DataFrame({"pred": ["a;b", "a", "", "b"] * 5, "n": [2, 0, 1, 5] * 5})
    frame["gold"] = ["a;b", "none", "a", "b"] + [None] * 16
    counts = corrected_counts(frame, gold="gold", predicted="pred", task="textcat_multilabel")
    assert counts[["label", "checked"]].values.tolist() == [["a", 4], ["b", 4]]
    assert counts["corrected"].tolist() == pytest.approx([10, 10])
    frame["gold"] = [3, 1, 2, 6] + [None] * 16
    (row,) = corrected_counts(frame, gold="gold", predicted="n", task="regression").itertuples()
    assert (row.raw, row.corrected) == (40, pytest.approx(60))


ROWS = [["yes", "NA", "0.25", "a b"], ["no", "007", "1", "é"]] * 150
TABLES = {
    "plain": (",", lambda lines: lines),
    "title and empty rows": (";", lambda x: ["My table", "", *x[:250], ";;;", "", *x[250:]]),
    "decimal commas": (";", lambda lines: [line.replace(".", ",") for line in lines]),
    "a late percentage": (",", lambda lines: [*lines, "no,x,50%,"]),
    "trailing separators": ("\t", lambda lines: [line + "\t" for line in lines]),
    "quoted": (", ", lambda lines: [*lines, 'no, "two\nlines, ""so""", 0.5, x']),
    "short row": (",", lambda lines: [*lines, "no"]),
}


def read_both_ways(path, monkeypatch):
    for large in (0, 10**9):
        monkeypatch.setattr(frames, "LARGE_BYTES", large)
        yield frames.read_frame(
            single_file(path), ["gold"], wanted=["Gold", "g", "p"], numeric=["p"]
        )


@pytest.mark.parametrize("name", TABLES)
def test_pandas_reads_a_large_table_as_we_read_a_small_one(tmp_path, monkeypatch, name):
    mark, change = TABLES[name]
    lines = change([mark.join(row) for row in [["Gold", "G", "P", "other"], *ROWS]])
    (tmp_path / "t.csv").write_text("\r\n".join(lines), "cp1252", newline="")
    monkeypatch.setattr(frames, "_CHUNK_ROWS", 120)
    quick, slow = read_both_ways(tmp_path / "t.csv", monkeypatch)
    assert quick.index.name == "data row" and len(quick) >= 300
    assert quick[["gold", "g"]].values.tolist() == slow[["gold", "g"]].values.tolist()
    if quick["p"].dtype == float:
        slow["p"] = pd.to_numeric(slow["p"].str.replace(",", "."))
    pd.testing.assert_series_equal(pd.Series(list(quick["p"])), pd.Series(list(slow["p"])))


@pytest.mark.parametrize("last", ["1,2,0.5", "1,unknown,0.5", ",,"])
def test_a_large_table_may_have_whole_numbers_or_only_begin_with_them(tmp_path, monkeypatch, last):
    lines = ["gold,g,p", *(f"{n % 2},{n},0.5" for n in range(1100)), last]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    quick, slow = read_both_ways(tmp_path / "t.csv", monkeypatch)
    assert quick.astype(str).values.tolist() == slow.values.tolist()
    assert quick.index.name == "data row" and (quick["g"].dtype == "int64") == (last[2:3] == "2")


@pytest.mark.parametrize("marks", [('"', '"'), ('"Tis so', 'she said"')])
def test_stray_quotation_marks_swallow_no_row_of_a_large_table(tmp_path, monkeypatch, marks):
    late = [["yes", "NA", "1", marks[0]], ROWS[0], ["no", "NA", "1", marks[1]]]
    rows = [["gold", "g", "p", "other"], *ROWS * 4, *late]
    (tmp_path / "t.tsv").write_text("\n".join(map("\t".join, rows)), "utf-8")
    assert [len(each) for each in read_both_ways(tmp_path / "t.tsv", monkeypatch)] == [1203] * 2


@pytest.mark.slow
@pytest.mark.parametrize("at", [241, 290])
@pytest.mark.parametrize("row", ["no,a,1,b,c", "no,a,1,b,,c", "gold,g,p,other", 'no,"a,1'])
def test_a_bad_row_in_a_large_table_is_named_by_its_line(tmp_path, monkeypatch, row, at):
    lines = ["gold,g,p,other", *map(",".join, ROWS)]
    (tmp_path / "t.csv").write_text("\n".join([*lines[:at], row, *lines[at:]]), "utf-8")
    monkeypatch.setattr(frames, "_CHUNK_ROWS", 120)
    with pytest.raises(InputError, match=f"line {at + 1}:"):
        next(read_both_ways(tmp_path / "t.csv", monkeypatch))


@pytest.mark.slow
def test_a_table_is_audited_and_counted_without_importing_spacy():
    modules = "spacy_fairtrain.standalone.audit, spacy_fairtrain.standalone.count"
    code = f"import sys, {modules}; print('spacy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
