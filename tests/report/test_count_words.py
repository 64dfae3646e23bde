"""What is said of simulated corrected counts, against their tables."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from spacy_fairtrain.cli import main
from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.report import count_page, count_sentences


def simulate(seed, folder):
    """Write a table, and return it with the options to count it by."""
    rng = np.random.default_rng(seed)
    size, is_number = int(rng.integers(300, 700)), seed % 4 == 3
    frame = pd.DataFrame({"sex": rng.choice(["f", "m"], size, p=[0.3, 0.7])})
    frame["place"] = rng.choice(["north", "south", "isle"], size, p=[0.5, 0.49, 0.01])
    effect = rng.choice([0, 0.12, 0.15, 0.18, 0.4]) * (frame["sex"] == "f")
    truth = rng.random(size) < 0.2 + effect
    found = np.where(rng.random(size) < rng.choice([0.05, 0.3]), ~truth, truth)
    gold, frame["pred"] = (np.where(each, "yes", "no") for each in (truth, found))
    if is_number:
        gold = 1800 + 40 * effect + rng.normal(0, 20, size)
        frame["pred"] = gold + rng.normal(5, 10, size)
    frame["gold"] = pd.Series(gold).where(rng.random(size) < rng.choice([0.3, 0.5, 1]))
    frame.to_csv(folder / "t.csv", index=False)
    options = ["--group", "sex", "place", "--formula=pred ~ sex"]
    return frame, [*options, "--task=regression" if is_number else "--positive=yes"]


def check(seed, folder, summaries, capsys):
    frame, options = simulate(seed, folder)
    main(["count", f"{folder}/t.csv", "--predicted=pred", f"--output={folder}/out", *options])
    summary, terminal = summaries[-1], " ".join(capsys.readouterr().out.split())
    counts, compared, terms = (
        pd.read_csv(folder / "out" / f"{name}.csv")
        for name in ("counts", "comparisons", "regressions")
    )
    marked = Counter([*compared["verdict"], *terms["verdict"].dropna()])
    said = re.findall(r"(\d+) (?:is|are) (?:statistically )?(not estimable|\w+)", summary.tally)
    assert {verdict.replace(" ", "_"): int(count) for count, verdict in said} == marked
    for text in (terminal, summary.statement):
        assert summary.tally in text and f" {len(frame)} texts" in summary.what in text
        assert len(re.findall("[Tt]his is statistically clear", text)) == marked["clear"]
    by_sex = {*compared.query("attribute == 'sex'")["verdict"], terms["verdict"].iloc[1]}
    assert len(by_sex - {"not_estimable"}) <= 1  # they ask one question
    outside = sum(
        ((table[raw] < table[low] - 1e-6) | (table[raw] > table[high] + 1e-6)).sum()
        for table, raw, low, high in (
            (counts, "raw_rate", "rate_low", "rate_high"),
            (compared, "raw", "low", "high"),
            (terms, "raw", "low", "high"),
        )
    )
    assert len(summary.misleading) == outside
    for finding in summary.comparisons:  # the estimate as printed lies in its interval
        pattern = r"estimated ([\d.]+).*\((?:that is, (\S+); )?95% interval (\S+) to (\S+)\)"
        for size, signed, low, high in re.findall(pattern, finding.text.replace("−", "-")):
            assert float(low) <= float(signed or size) <= float(high)
    assert any(each.text in summary.statement for each in summary.findings)
    assert "WARNING" not in summary.statement
    methods, checked = summary.methods, frame["gold"].notna().sum()
    is_all_checked, withheld = checked == len(frame), counts["corrected"].isna().sum()
    assert ("Every text" if is_all_checked else f"{checked} of the {len(frame)} texts") in methods
    assert ("calibrated" in methods) != is_all_checked
    assert (f"{withheld} could not be corrected" in methods) == bool(withheld)
    assert f"We made {compared['estimate'].notna().sum()} comparison" in methods
    assert "“m” for sex" in methods


@pytest.fixture
def summaries(monkeypatch):
    """Takes each summary in the place of its page, whose figures are slow."""
    seen = []
    monkeypatch.setattr(count_page, "_page", lambda summary: seen.append(summary) or "")
    return seen


@pytest.mark.parametrize(
    "seeds", [range(4), pytest.param(range(4, 40), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_the_words_agree_with_the_tables(seeds, tmp_path, summaries, capsys):
    for seed in seeds:
        check(seed, tmp_path, summaries, capsys)


def test_the_paragraphs_account_for_the_texts_left_out(tmp_path, summaries):
    frame, _ = simulate(0, tmp_path)
    frame.loc[:29, "sex"], frame.loc[20:39, "place"], frame.loc[50:54, "pred"] = "", "", "Pardon?"
    frame.to_csv(tmp_path / "t.csv", index=False)
    options = ["--predicted=pred", "--formula=pred ~ sex + place", "--positive=yes"]
    main(["count", f"{tmp_path}/t.csv", f"--output={tmp_path}/out", *options])
    lost = "30 texts with no known sex and 20 texts with no known place, or 40 different texts"
    assert lost in summaries[-1].statement and lost in summaries[-1].methods
    assert "5 predictions fit no label" in summaries[-1].methods


def test_a_models_counts_name_the_classes_that_it_never_saw():
    labels = {"insane": "suicide", "felo de se": "suicide", "open": None}
    text = count_sentences._on_label_map(CorpusFile(source="x", task="textcat", labels=labels))
    assert "“suicide” covers “insane” and “felo de se”. Texts labelled “open” were left" in text


@pytest.mark.slow
def test_that_check_finds_two_verdicts_on_one_question(tmp_path, summaries, capsys, monkeypatch):
    as_estimated = property(lambda summary: summary.estimates.comparisons)
    monkeypatch.setattr(count_sentences.CountSummary, "compared", as_estimated)
    with pytest.raises(AssertionError, match="not_estimable"):
        for seed in range(40):
            check(seed, tmp_path, summaries, capsys)
