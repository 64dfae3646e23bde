"""A drawn sample on its way through spreadsheets, rows that are no sample, and the page."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import one
from lxml import html

from spacy_fairtrain import InputError, corrected_counts
from spacy_fairtrain.cli import main
from spacy_fairtrain.estimation.sample_sheet import read_answers
from spacy_fairtrain.report import count_page


def letters(rows=2000):
    """A tenth is early, and nearly all sermons. The system says "other" to most of those."""
    random = np.random.default_rng(0)
    is_early = np.arange(rows) < rows / 10
    truth = random.random(rows) < np.where(is_early, 0.9, 0.2)
    found = truth & (random.random(rows) < np.where(is_early, 0.2, 0.9))
    names = np.array(["other", "sermon"])
    frame = pd.DataFrame({"@id": [f"{n:05}" for n in range(rows)], "pred": names[found * 1]})
    frame["period"] = np.where(is_early, "early", "late")
    frame["region"] = random.choice(["north", "<b>south"], rows)
    frame["date"] = [f"{year}-03-02" for year in random.integers(1901, 1940, rows)]
    return frame, pd.Series(names[truth * 1], frame["@id"])


class Folder:
    def __init__(self, path):
        self.path, (self.frame, self.truth) = path, letters()
        self.save(self.frame)

    def save(self, frame):
        frame.to_csv(self.path / "t.csv", index=False)

    def run(self, *options):
        main(["count", f"{self.path}/t.csv", "--predicted=pred", f"--output={self.path}", *options])

    def answered(self, name="to-check.csv"):
        sheet = pd.read_csv(self.path / name, dtype=str)
        return sheet.assign(gold=self.truth[sheet["'@id"]].to_numpy())

    def count(self, sheet, *options):
        sheet.to_csv(self.path / "done.csv", sep=";", index=False)
        self.run(f"--checked={self.path}/done.csv", "--group=region", *options)
        return pd.read_csv(self.path / "counts.csv")


@pytest.fixture
def folder(tmp_path, monkeypatch, request):
    if "page" not in request.node.name:
        monkeypatch.setattr(count_page, "_page", lambda summary: "")
    folder = Folder(tmp_path)
    folder.run("--draw-each=80", "--group=period")
    return folder


def test_a_sample_keeps_its_weights_and_fits_a_sorted_and_resaved_table(folder):
    sheet = folder.answered()
    assert "pred" not in sheet and sheet["period"][:20].value_counts().tolist() == [10, 10]
    counts = folder.count(sheet)
    row, has = one(counts, group="(all)", label="sermon"), sheet["gold"] == "sermon"
    by_hand = has.groupby(sheet["period"]).mean() @ [200, 1800]
    assert row["checked_only"] == pytest.approx(by_hand)
    assert row["low"] < (folder.truth == "sermon").sum() < row["high"]

    def resaved(frame, name):
        dates = pd.to_datetime(frame["date"]).dt.strftime("%d/%m/%Y")
        return frame.assign(**{name: frame[name].astype(int), "date": dates})

    folder.save(resaved(folder.frame, "@id").sort_values("region").drop(columns="period"))
    again = folder.count(resaved(sheet, "'@id").sort_values("gold").rename(columns={"'@id": "@id"}))
    pd.testing.assert_frame_equal(again, counts)


def test_an_extended_table_is_counted_but_for_a_group_that_is_new(folder, capsys):
    more = folder.frame[:100].assign(**{"@id": range(9000, 9100), "region": "west"})
    folder.save(pd.concat([more, folder.frame]))
    counts = folder.count(folder.answered()).set_index("group")["corrected"]
    assert counts["west"].isna().all() and counts["north"].notna().all()
    assert "drawn from 2,000 rows" in capsys.readouterr().out


def test_the_interval_holds_whatever_the_rows_that_were_added_after_the_draw_are(folder, capsys):
    sheet = folder.answered()
    before = folder.count(sheet).query("group == '(all)'").set_index("label")
    folder.save(pd.concat([folder.frame, folder.frame[:600].assign(**{"@id": range(9000, 9600)})]))
    after = folder.count(sheet).query("group == '(all)'").set_index("label")
    assert np.allclose(after["low"], before["checked_only_low"], rtol=0.02)
    assert np.allclose(after["high"], before["checked_only_high"] + 600, rtol=0.02)


def test_adding_to_a_sample_keeps_the_answers(folder, capsys):
    sheet = folder.answered()
    sheet.to_csv(folder.path / "to-check.csv", index=False)
    checked = f"--checked={folder.path}/to-check.csv"
    folder.run(checked, "--draw-each=100", "--group=period")
    larger = pd.read_csv(folder.path / "to-check-2.csv", dtype=str)
    assert larger["gold"].dropna().tolist() == sheet["gold"].tolist()
    assert larger["period"].value_counts().tolist() == [100, 100] and larger["'@id"].is_unique
    for options, message in (([checked, "--draw=300"], "--draw-each"), (["--draw=9"], "replace")):
        with pytest.raises(SystemExit):
            folder.run(*options)
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.assign(date=sorted(x["date"])), "'date' no longer stand beside"),
        (lambda x: x.assign(sample_key=sorted(x["sample_key"])), "no longer stand beside"),
        (lambda x: x.assign(gold=sorted(x["gold"])), "sorted alone"),
        (lambda x: x.drop(columns="sample_design"), "records how"),
        (lambda x: x.assign(sample_design="?"), "was changed"),
        (lambda x: pd.concat([x, x[:1].assign(gold="x")]), "twice"),
        (lambda x: x.assign(gold=x["gold"].where(x["period"] == "late")), "have no answer"),
        (lambda x: x[:1], "no answer yet"),
        (lambda x: x.drop(index=[5, 70]), "2 of the first 160 rows that were drawn are gone"),
        (lambda x: x.assign(gold=x["gold"].mask(x.index == 5)), "line 7 of done.csv"),
        (lambda x: x.assign(gold=x["gold"].mask(x.index == 5, "?")), "line 7 of done.csv"),
        (lambda x: x.sort_values("date").assign(gold=lambda y: y["gold"][:80]), "halfway"),
        (lambda x: x.rename(columns={"gold": "mine"}), "--gold"),
        (lambda x: x.assign(gold=""), "is empty"),
    ],
)
def test_a_damaged_sheet_stops_the_step(folder, capsys, change, message):
    with pytest.raises(SystemExit):
        folder.count(change(folder.answered()))
    assert message in capsys.readouterr().err


def test_a_beginning_of_the_drawn_order_is_a_sample_however_it_is_sorted_or_divided(folder, capsys):
    sheet = folder.answered()
    counts = folder.count(sheet[:100])
    assert counts["checked"][0] == 100 and "first 100 of the 160" in capsys.readouterr().out
    marked = sheet.assign(gold=sheet["gold"].where(sheet.index < 100, "-")).sort_values("date")
    pd.testing.assert_frame_equal(folder.count(marked), counts)
    other = folder.path / "other.csv"
    sheet[:60].to_csv(other, index=False)
    pd.testing.assert_frame_equal(folder.count(sheet[50:100], f"--checked={other}"), counts)
    other.unlink()
    folder.run("--draw-each=80", "--group=period", "--seed=1", f"--output={folder.path}/new")
    with pytest.raises(SystemExit):
        folder.count(sheet, f"--checked={folder.path}/new/to-check.csv")
    assert "different samples" in capsys.readouterr().err


def test_answers_that_slipped_by_a_row_stop_the_step(folder, capsys):
    folder.save(folder.frame.assign(pred=folder.truth.to_numpy()))
    sheet = folder.answered()
    with pytest.raises(SystemExit):
        folder.count(sheet.assign(gold=[*sheet["gold"][:60], *sheet["gold"][61:], ""]))
    assert re.search(r"line 6\d: From about here", capsys.readouterr().err)


def test_a_part_of_the_table_is_counted_unless_only_checked_rows_are_gone(folder, capsys):
    sheet, is_kept = folder.answered(), (folder.frame["date"] < "1920").to_numpy()
    folder.save(folder.frame[is_kept])
    row = one(folder.count(sheet), group="(all)", label="sermon")
    assert row["checked"] == (sheet["date"] < "1920").sum()
    assert row["low"] < (folder.truth[is_kept] == "sermon").sum() < row["high"]
    folder.save(folder.frame[~folder.frame["@id"].isin(sheet["'@id"][:20])])
    with pytest.raises(SystemExit):
        folder.count(sheet)
    assert "lacks 20 of the sample's 160" in capsys.readouterr().err


def test_the_reference_is_the_largest_or_the_chosen_and_no_variable_fills_the_screen(
    folder, capsys
):
    rows = np.arange(2000)
    folder.save(folder.frame.assign(shelf=np.array([*"abcdefghijkk"])[rows % 12]))
    formula = ["--formula=pred ~ shelf + period", "--positive=sermon", "--family=linear"]
    for options, level in (([], "early"), (["--reference=period=early"], "late")):
        folder.count(folder.answered(), *formula, *options)
        terms = pd.read_csv(folder.path / "regressions.csv")["term"].tolist()
        assert f"period[T.{level}]" in terms and "shelf[T.k]" not in terms
        assert f"where period is {level}" in " ".join(capsys.readouterr().out.split())


def test_a_formula_without_a_result_leaves_the_counts(folder, capsys):
    folder.save(folder.frame.assign(same=1))
    assert len(folder.count(folder.answered(), "--formula=pred ~ same")) == 6
    assert "has no result" in capsys.readouterr().out


def test_a_table_whose_ids_were_given_anew_stops_the_step(folder, capsys):
    folder.save(folder.frame[::-1].assign(**{"@id": folder.frame["@id"].to_numpy()}))
    with pytest.raises(SystemExit):
        folder.count(folder.answered())
    assert "here or in the table" in capsys.readouterr().err


def test_a_sample_of_release_13a9380_still_fits_even_a_sorted_table():
    frame = pd.DataFrame({"title": ["Sermon I", "A letter", "Lines"], "pred": list("abb")})
    sheet = pd.DataFrame({"sample_key": ["r3-ed0d1c"], "gold": ["b"], "title": ["Lines"]})
    for table, row in ((frame, 2), (frame[::-1], 0)):
        answers = read_answers(table, sheet, gold="gold", predicted="pred", file="")
        assert answers.rows.tolist() == [row] and answers.drawn() is None


def counted(frame, is_checked, truth):
    frame = frame.assign(gold=np.where(is_checked, truth, ""))
    return corrected_counts(frame, gold="gold", predicted="pred", groups=["region"])


def test_rows_that_were_drawn_by_a_column_that_is_not_named_are_weighted_by_it():
    frame, truth = letters()
    is_checked = frame.sample(frac=1, random_state=0).groupby("period").cumcount() < 100
    row = one(counted(frame, is_checked.sort_index(), truth), group="(all)", label="sermon")
    assert row["low"] < (truth == "sermon").sum() < row["high"] < 700


def test_a_mark_for_no_answer_is_no_label():
    frame, truth = letters()
    is_checked = frame.index % 9 == 0
    frame["gold"] = np.where(is_checked, truth, "-")
    counts = corrected_counts(frame, gold="gold", predicted="pred", groups=["region"])
    pd.testing.assert_frame_equal(counts, counted(frame, is_checked, truth))
    with pytest.raises(InputError, match=r"1 row.s. have '\?'"):
        counted(frame, is_checked, ["?", *truth[1:]])


def test_rows_that_are_no_random_sample_and_repeated_ids_are_refused():
    frame, truth = letters()
    with pytest.raises(InputError, match="stand together, and the table is sorted by @id"):
        counted(frame, frame.index < 300, truth)
    with pytest.raises(InputError, match="differ from the others in predicted label"):
        counted(frame, (frame["pred"] == "sermon") & (frame.index % 2 == 0), truth)
    shuffled = frame.sample(frac=1, random_state=0)
    counts = counted(shuffled, np.arange(2000) < 300, truth[shuffled["@id"]])
    assert "only if the table was shuffled" in counts.attrs["notes"][0]
    with pytest.raises(InputError, match="'@id' stand in more than one row"):
        counted(frame.replace("00001", "00002"), frame.index % 9 == 0, truth)


def test_the_page_says_what_the_tables_hold(folder):
    counts = folder.count(folder.answered(), "--formula=pred ~ period", "--positive=sermon")
    page = html.parse(folder.path / "counts.html").getroot()
    text, row = page.text_content(), one(counts, group="(all)", label="sermon")
    assert f"{row['corrected_rate']:.1%} (95% interval {row['rate_low']:.1%} to" in text
    term = pd.read_csv(folder.path / "regressions.csv").iloc[1]
    assert term["verdict"] == "clear" and term["raw_low"] - 0.5 < 0 < term["low"]
    assert f"{np.exp(term['estimate']):.2f} where period is early, compared with late" in text
    assert "Uncorrected, the coefficient of period = early (against late)" in text
    assert "drawn at random within each group of period" in text
    assert "<b>south" in text and not page.findall(".//b") and page.findall(".//figure")
