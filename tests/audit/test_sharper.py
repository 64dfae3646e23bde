"""Trends, like with like, single units, and the one rule for what is clear."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import cats_example, one, said, span_example
from scipy import stats

from spacy_fairtrain import Audit, InputError, audit_examples, audit_table
from spacy_fairtrain.audit.contrast import Scores
from spacy_fairtrain.audit.stats.paired_difference import Noise
from spacy_fairtrain.cli import main
from spacy_fairtrain.tasks import get_task


def units(*described):
    """Each unit is a dict of its fields, with how many of its `texts` are `right`."""
    rows = [
        {"unit": f"author {number}", "gold": "ab"[n % 2], "right": n < unit["right"]} | fields
        for number, unit in enumerate(described)
        for fields in [{key: unit[key] for key in unit.keys() - {"right", "texts"}}]
        for n in range(unit.get("texts", 100))
    ]
    frame = pd.DataFrame(rows)
    return frame.assign(pred=frame.gold.where(frame.right, frame.gold.map({"a": "b", "b": "a"})))


def audit(frame, **options):
    return audit_table(frame, gold="gold", predicted="pred", **{"unit": "unit"} | options)


def overall(table, **wanted):
    key = "metric" if "metric" in table else "criterion"
    return one(table, label="(all)", **{key: "accuracy"}, **wanted)


def findings_of(result, kind):
    return " ".join(finding.text for finding in result.findings if finding.kind == kind)


def falling(count=24):
    noise = np.random.default_rng(0).integers(-6, 7, count)
    return units(*({"year": 1800 + 3 * n, "right": 90 - n + noise[n]} for n in range(count)))


def by_period(gap=0, mixes=((14, 4, 2), (2, 4, 14))):
    return units(
        *(
            {"gender": gender, "period": period, "right": right - loss + n % 3 - 1}
            for gender, mix, loss in zip(("female", "male"), mixes, (gap, 0), strict=True)
            for period, right, count in zip(
                ("early", "mid", "late"), (45, 65, 85), mix, strict=True
            )
            for n in range(count)
        )
    )


def test_two_units_a_group_give_an_interval_that_says_something():
    frame = units(
        *({"group": group, "right": 149 - n, "texts": 150} for group in "ab" for n in (0, 1))
    )
    assert overall(audit(frame, groups=["group"]).rates, group="a").low > 0.7


def test_a_trend_of_equal_units_is_scipys_line_with_a_like_interval():
    frame = falling()
    trend = overall(audit(frame, groups=[], trends=["year"]).trends)
    rates = frame.groupby("year")["right"].mean()
    line = stats.linregress(rates.index, rates)
    assert (trend.slope, trend.first, trend.last) == pytest.approx((line.slope, 1800, 1869))
    assert trend.high - trend.slope == pytest.approx(2.07 * line.stderr, rel=0.3)
    assert trend.clear_gap == "worse"


def test_a_trend_in_the_error_of_numbers_with_rows_as_units():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"gold": 0.0, "ocr": rng.random(400)})
    frame["pred"] = rng.normal(0, 3 - 2 * frame.ocr)
    result = audit(frame, groups=[], unit=None, task="regression", trends="ocr")
    trend = one(result.trends, metric="mae")
    assert trend.slope == pytest.approx(stats.linregress(frame.ocr, frame.pred.abs()).slope)
    assert "does better as ocr rises" in findings_of(result, "trend")


@pytest.mark.parametrize(
    "spell",
    [str, "{}-05-01".format, lambda year: f"{year // 10}0s", lambda y: f"{y // 10}0–{y // 10}9"],
)
def test_an_ordered_attribute_gets_a_trend_unasked(spell):
    frame = falling().assign(when=lambda frame: frame.year.map(spell))
    result = audit(frame, groups=["when"])
    assert overall(result.trends).slope == pytest.approx(-1 / 300, rel=0.25)
    assert "does worse as when rises" in findings_of(result, "trend")


def test_names_and_two_codes_have_no_trend_and_a_decade_yields_to_its_year():
    frame = falling().assign(code=lambda f: f.year % 2, decade=lambda f: f.year // 10 * 10)
    result = audit(frame, groups=["code", "decade", "gold"], trends=["year"])
    assert set(result.trends["attribute"]) == {"year"}
    unrelated = audit(frame.assign(ocr=lambda f: f.year * 7 % 100), groups=["decade"], trends="ocr")
    assert set(unrelated.trends["attribute"]) == {"ocr", "decade"}
    with pytest.raises(InputError, match="'unit' can have no trend: 'author 0'"):
        audit(frame, groups=[], trends=["unit"])


def test_texts_without_a_year_are_counted_and_one_outlying_year_is_no_trend():
    frame = falling().assign(year=lambda f: f.year.astype(object).where(f.year > 1803, "n.d."))
    result = audit(frame, groups=[], trends=["year"])
    assert overall(result.trends).units == 22 and "200 text(s)" in said(result, "left_out_of_trend")
    lone = units(*({"year": 1800, "right": 90} for _ in range(9)), {"year": 1900, "right": 20})
    trend = overall(audit(lone, groups=[], trends=["year"]).trends)
    assert np.isnan(trend.low) and not trend.clear_gap and "same value" in trend.reason


def test_the_adjusted_ratio_is_mantel_and_haenszels():
    frame = by_period(gap=10)
    result = audit(frame, groups=["gender"], adjust_for=["period"], reference={"gender": "male"})
    cells = frame.groupby(["gender", "period"])["right"].agg(["sum", "size"])
    women, men = cells.loc["female"], cells.loc["male"]
    total = women["size"] + men["size"]
    expected = (women["sum"] * men["size"] / total).sum() / (
        men["sum"] * women["size"] / total
    ).sum()
    assert overall(result.adjusted).ratio == pytest.approx(expected)
    assert list(result.adjusted.columns) == list(result.ratios.columns)


def test_entangled_attributes_are_named_unasked_with_both_ratios():
    result = audit(by_period(), groups=["gender", "period"], reference={"gender": "male"})
    raw, adjusted = (overall(t, attribute="gender") for t in (result.ratios, result.adjusted))
    assert (raw.clear_gap, adjusted.clear_gap, round(adjusted.ratio, 1)) == ("worse", "", 1)
    text = findings_of(result, "adjusted")
    assert text.count("are entangled") == 1 and "period may account for it" in text
    assert f"is {raw.ratio:.2f} [" in text and f"and {adjusted.ratio:.2f} [" in text
    even = audit(by_period(mixes=[(6, 6, 6)] * 2), groups=["gender", "period"])
    assert even.adjusted.empty


def test_a_gap_that_the_mix_hides_is_found():
    frame = by_period(gap=24, mixes=((4, 8, 28), (28, 8, 4)))
    result = audit(frame, groups=["gender"], adjust_for="period", reference={"gender": "male"})
    assert overall(result.ratios).verdict == "within"
    assert re.search(
        "worse where gender is female .* period held equal", findings_of(result, "gap")
    )
    assert "The plain ratio hides this gap" in findings_of(result, "adjusted")


def test_groups_with_no_stratum_in_common_cannot_be_told_apart():
    result = audit(
        by_period(mixes=((8, 0, 0), (0, 0, 8))), groups=["gender"], adjust_for=["period"]
    )
    assert overall(result.adjusted).verdict == "not_estimable"
    assert "nothing alike to compare" in findings_of(result, "adjusted")


def test_adjusting_reaches_groups_of_mentions_and_is_refused_with_nothing_to_adjust():
    spans = [(n, n + 1, "PER") for n in range(10)]
    examples = [
        span_example(shown, shown if period == "late" else [], period=period, author=str(n))
        for period, shown in (("early", spans[2:]), ("late", spans[:8]), ("late", spans[:3]))
        for n in range(6)
    ]
    rule = {"place": lambda span: "first" if span.start < 5 else "second"}
    options = {"task": "ner", "unit": "author", "adjust_for": ["period"]}
    result = audit_examples(examples, mention_groups=rule, **options)
    raw, adjusted = (one(table, label="(all)").ratio for table in (result.ratios, result.adjusted))
    assert raw < 0.6 and adjusted == pytest.approx(1)
    with pytest.raises(InputError, match="no other attribute to adjust for period"):
        audit_examples(examples, groups=["period"], **options)


def test_one_unit_that_supplies_most_of_a_group_is_named():
    sizes = {"a": (900, 50, 50), "b": (400, 400, 400)}
    frame = units(*({"group": g, "texts": n, "right": 0.8 * n} for g in sizes for n in sizes[g]))
    text = findings_of(audit(frame, groups=["group"]), "unit")
    assert (
        "(author 0) supplies 90% of what is scored where group is a" in text and "is b" not in text
    )


def test_a_finding_that_hangs_on_one_unit_says_so_and_a_sturdy_one_does_not():
    def with_few(*rights):
        few = ({"group": "a", "right": right} for right in rights)
        frame = units(*few, *({"group": "b", "right": 88 + n % 5} for n in range(30)))
        return audit(frame, groups=["group"])

    frail, sturdy = with_few(55, 60), with_few(40, 45, 42, 44, 41, 43)
    assert findings_of(frail, "gap") and "one unit (author" in findings_of(frail, "unit")
    assert findings_of(sturdy, "gap") and not findings_of(sturdy, "unit")
    assert "is owed to one unit (author 2)" in findings_of(with_few(90, 89, 5), "unit")


def test_an_open_result_says_what_it_rules_out():
    frame = units(*({"group": group, "right": 60 + 5 * n} for group in "ab" for n in range(3)))
    result = audit(frame, groups=["group"])
    row = overall(result.ratios)
    points = int(
        findings_of(result, "open").split("any gap in that score is smaller than ")[1].split()[0]
    )
    assert row.verdict == "inconclusive"
    assert points - 1 <= 100 * max(-row.difference_low, row.difference_high) < points


def test_the_command_gives_the_same_tables_and_they_are_stored(tmp_path):
    frame = by_period().assign(
        year=lambda frame: frame.period.map({"early": 1, "mid": 2, "late": 3})
    )
    frame.to_csv(tmp_path / "a.csv", index=False)
    options = "--gold gold --predicted pred --unit unit --group gender --trend year"
    arguments = [*options.split(), "--adjust-for", "period", "--output", str(tmp_path / "out")]
    main(["audit", str(tmp_path / "a.csv"), *arguments])
    stored = Audit.from_disk(tmp_path / "out")
    direct = audit(frame, groups=["gender"], trends=["year"], adjust_for=["period"])
    for name in ("trends", "adjusted", "trend_points"):
        pd.testing.assert_frame_equal(
            getattr(stored, name), getattr(direct, name), check_dtype=False
        )
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "That may be owed to period." in page and 'id="trends"' in page


def scores(wrong, count=400, unit_size=1):
    examples = [
        cats_example({"a": 1, "b": 0}, {"a": n not in wrong, "b": n in wrong}) for n in range(count)
    ]
    for number, example in enumerate(examples):
        example.reference.user_data["unit"] = str(number // unit_size)
    return Scores.of(examples, get_task("textcat"))


def test_few_disagreements_show_no_more_than_the_sign_test():
    assert stats.binomtest(0, 3).pvalue > 0.05 > stats.binomtest(0, 12).pvalue
    assert scores(()).clear_gap(scores(range(0, 400, 150)), 1) == ""
    assert scores(()).clear_gap(scores(range(0, 400, 35)), 1) == "better"
    same = scores(()).minus(scores(()))
    assert same.low < 0 < same.high


def test_disagreements_that_cancel_within_units_still_count():
    first, second = (scores(range(start, 400, 4), unit_size=40) for start in (0, 1))
    mcnemar = np.sqrt(200) / 400
    assert first.minus(second).high >= 1.96 * mcnemar


def test_a_gain_within_the_luck_of_seeds_or_of_many_comparisons_is_not_clear():
    plain, better = scores(range(40)), scores(range(31))
    assert better.clear_gap(plain, 1) == "better" and plain.clear_gap(better, 1) == "worse"
    assert better.clear_gap(plain, 20) == ""
    luck = plain.seed_noise([scores(range(30)), scores(range(50))])
    assert luck == pytest.approx(Noise(0.025**2, 2))
    assert better.clear_gap(plain, 1, seeds=luck) == ""
