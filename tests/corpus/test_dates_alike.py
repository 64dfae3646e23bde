"""A date falls in the same group in a source, a pool, texts to annotate, an audit and a count."""

import numpy as np
import pandas as pd
import pytest
from helpers import cats_example, one, said, write_jsonl
from scipy import stats

from spacy_fairtrain import InputError, audit_examples, audit_table, corrected_counts
from spacy_fairtrain.active_learning.pool import Census, Pool
from spacy_fairtrain.config.corpus_file import CorpusFile, validated
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.unannotated import Texts

# The placeholders come first, where a stream knows nothing yet of the other dates.
GROUPS = {
    "1111-01-01": "",
    "9999": "",
    "0": "",
    "XIX": "",
    "n.d.": "",
    "": "",
    "Saturday": "",
    "before 1810": "",
    "3.1820": "1820–1829",
    "1800-1809": "1800–1809",
    "c. 1820": "1820–1829",
    "1819-06": "1810–1819",
    "[1830?]": "1830–1839",
    "1840s": "1840–1849",
    "1809/10": "1800–1809",
    "1829/30": "1830–1839",
    "12 March 1820": "1820–1829",
    **{f"{year}-05-01": f"{year // 10}0–{year // 10}9" for year in range(1800, 1850)},
}
TEXTS = [f"Letter {number}." for number in range(len(GROUPS))]
EXPECTED = list(GROUPS.values())


def settings(tmp_path, role="source", **keys):
    rows = [
        {"text": text, "label": "ab"[number % 2], "date": date}
        for number, (text, date) in enumerate(zip(TEXTS, GROUPS, strict=True))
    ]
    path = str(write_jsonl(tmp_path / "letters.jsonl", rows))
    keys = {role: path, "task": "textcat", "groups": ["date"]} | keys
    return validated(CorpusFile, keys), path


@pytest.mark.parametrize("keys", [{}, {"derive": {"date": {"from": "date", "bins": 10}}}])
def test_a_source_a_pool_and_the_texts_to_annotate(tmp_path, keys):
    corpus, path = settings(tmp_path, trends=["date"], **keys)
    conversion = convert(corpus)
    assert [doc.user_data["meta"]["date"] for doc in conversion.docs] == EXPECTED

    texts, remarks = Texts(path, corpus, conversion.summary["bins"]), []
    assert [record.meta["date"] for _, record in texts.read(remarks.append)] == EXPECTED
    without_group = ["1111-01-01", "9999", "0", "XIX", "Saturday", "before 1810"]
    assert [entry.item for entry in remarks] == without_group

    pool, census = Pool(settings(tmp_path, "pool", **keys)[0]), Census()
    values = [pool.group_values(text.record) for text in pool.survey(census)]
    assert [census.groups_of(each)["date"] for each in values] == [
        group or "(missing)" for group in EXPECTED
    ]


def test_an_audit_and_a_count():
    frame = pd.DataFrame({"gold": "a", "pred": "a", "date": list(GROUPS)})
    sizes = pd.Series(EXPECTED).replace("", "(missing)").value_counts().to_dict()
    audit = audit_table(frame, gold="gold", predicted="pred", groups=["date"])
    assert dict(audit.groups[["group", "items"]].to_numpy()[1:]) == sizes
    text = said(audit, "counted_as_missing")
    assert "3 text(s)" in text and "placeholder" in text and "'1111-01-01'" in text
    counts = corrected_counts(frame, gold="gold", predicted="pred", groups=["date"])
    assert dict(counts[["group", "documents"]].to_numpy()[1:]) == sizes


@pytest.mark.parametrize("width", [1, 3])
def test_the_bins_of_a_conversion_stand_in_an_audit_unless_it_is_given_others(tmp_path, width):
    docs = convert(settings(tmp_path, derive={"date": {"from": "date", "bins": width}})[0]).docs
    examples = [cats_example(doc.cats, doc.cats) for doc in docs]
    for example, doc in zip(examples, docs, strict=True):
        example.reference.user_data = doc.user_data

    def groups(**options):
        audit = audit_examples(examples, task="textcat", groups=["date"], max_groups=60, **options)
        return set(audit.groups["group"]) - {"(all)", "(missing)"}

    assert groups() == {doc.user_data["meta"]["date"] for doc in docs} - {""}
    assert groups(bins={"date": 10}) == set(EXPECTED) - {""}


def test_a_placeholder_among_a_few_years_is_no_group():
    frame = pd.DataFrame({"gold": "a", "pred": "a", "year": ["1914", "1915", "1111", "n.d."]})
    groups = audit_table(frame, gold="gold", predicted="pred", groups=["year"]).groups
    assert dict(groups[["group", "items"]].to_numpy()[1:]) == {"1914": 1, "1915": 1, "(missing)": 2}


def drifting(years):
    rng = np.random.default_rng(0)
    errors = np.linspace(1, 5, len(years)) + rng.random(len(years))
    return pd.DataFrame({"gold": 0.5, "pred": 0.5 + errors, "date": years}), errors


def trend_of(frame):
    options = {"groups": [], "task": "regression", "trends": ["date"]}
    audit = audit_table(frame, gold="gold", predicted="pred", **options)
    return one(audit.trends, metric="mae"), said(audit, "no_place_in_trend")


@pytest.mark.parametrize("stray", ["1111-01-01", "9999", "0001-01-01", "1181", "2022", "18--"])
def test_a_stray_date_does_not_bend_a_trend(stray):
    years = np.arange(1782, 1845, 2)
    frame, errors = drifting([*years, stray, stray])
    trend, notes = trend_of(frame)
    line = stats.linregress(years, errors[:-2])
    assert (trend.first, trend.last, trend.slope) == pytest.approx((1782, 1844, line.slope))
    assert "2 text(s)" in notes and repr(stray) in notes


def test_a_medieval_corpus_keeps_the_year_1111():
    years = np.arange(1111, 1400, 30)
    frame, errors = drifting(years)
    trend, notes = trend_of(frame)
    assert (trend.first, trend.slope) == pytest.approx(
        (1111, stats.linregress(years, errors).slope)
    )
    assert not notes


def test_texts_of_unknown_date_are_not_compared_as_if_of_one_date():
    """The undated letters of one group are early and hard, and those of the other late and easy."""
    cells = [("f", "1800", 5), ("m", "1800", 5), ("f", "n.d.", 2), ("m", "1111", 9)]
    rows = [
        {"gold": "a", "pred": "ab"[n >= right], "gender": gender, "date": date}
        for gender, date, right in cells
        for n in range(10)
    ]
    options = {"groups": ["gender"], "adjust_for": ["date"], "bins": {"date": 10}}
    audit = audit_table(pd.DataFrame(rows), gold="gold", predicted="pred", **options)
    assert one(audit.adjusted, label="(all)", criterion="accuracy").ratio == 1


def test_a_trend_that_cannot_be_drawn_is_refused_before_training(tmp_path):
    keys = {"derive": {"kind": {"from": "date", "map": dict.fromkeys(GROUPS, "letter")}}}
    with pytest.raises(InputError, match="'kind' can have no trend"):
        convert(settings(tmp_path, trends=["kind"], **keys)[0])


def test_true_years_may_be_dates_in_a_table_of_predictions():
    frame = pd.DataFrame({"gold": ["1819-06", "c. 1820", "1810-1812"], "pred": [1820, 1820, 1813]})
    options = {"gold": "gold", "predicted": "pred", "groups": [], "task": "regression"}
    assert one(audit_table(frame, **options).overall, metric="mae").value == 1
    with pytest.raises(InputError, match="no known date, but '1111'"):
        audit_table(frame.assign(gold=[1819, 1111, 1811]), **options)
