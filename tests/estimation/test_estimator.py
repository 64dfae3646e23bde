"""Counts, comparisons and regressions, against statsmodels and against the known truth."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import cats_example, one, span_example
from scipy.special import expit
from scipy.stats import binomtest

from spacy_fairtrain import InputError, corrected_counts, corrected_regression
from spacy_fairtrain.corpus.events import dropped_share
from spacy_fairtrain.estimation.comparisons import verdicts
from spacy_fairtrain.estimation.counts import Counting, check_formulas
from spacy_fairtrain.estimation.formulas import Formula
from spacy_fairtrain.estimation.table_study import Columns, study_of, table_regressions
from spacy_fairtrain.estimation.tables import estimate, texts_to_check
from spacy_fairtrain.splitting.units import document_key
from spacy_fairtrain.tasks import get_task

NAMES = {"gold": "gold", "predicted": "topic"}


def petitions(rows=3000, checked=300, accuracy=0.8, seed=0):
    random = np.random.default_rng(seed)
    year, is_woman = random.integers(1700, 1800, rows), random.random(rows) < 0.4
    is_relief = random.random(rows) < expit(-0.8 + 0.02 * (year - 1750) + 0.8 * is_woman)
    truth = np.where(is_relief, 0, random.integers(1, 3, rows))
    said = np.where(
        random.random(rows) < accuracy, truth, (truth + random.integers(1, 3, rows)) % 3
    )
    names = np.array(["relief", "roads", "rates"], dtype=object)
    frame = pd.DataFrame({"topic": names[said], "year": year, "book": random.integers(0, 40, rows)})
    frame["gender"] = np.where(is_woman, "woman", "man")
    frame["signatures"] = random.poisson(np.exp(0.5 + 0.7 * is_relief))
    frame["gold"] = np.where(random.permutation(rows) < checked, names[truth], "")
    return frame, pd.Series(names[truth])


@pytest.mark.parametrize("unit", [None, "book"])
@pytest.mark.parametrize(
    ("formula", "family", "model"),
    [
        ("topic ~ year + gender", None, smf.logit),
        ("topic ~ year * gender", "linear", smf.ols),
        ("signatures ~ topic + gender", "poisson", smf.poisson),
    ],
)
def test_with_every_row_checked_a_regression_equals_statsmodels(formula, family, model, unit):
    frame, truth = petitions(600, 600)
    found = corrected_regression(
        frame, formula, **NAMES, positive="relief", family=family, unit=unit
    )
    errors = {"cov_type": "HC0"}
    if unit:
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": frame[unit]}, "use_t": True}
    true, raw = (
        model(formula, frame.assign(topic=1 * (labels == "relief"))).fit(disp=0, **errors)
        for labels in (truth, frame["topic"])
    )
    found = found.set_index("term").loc[true.params.index]
    expected = np.column_stack([true.params, true.bse, true.conf_int(), raw.params])
    assert found[["estimate", "error", "low", "high", "raw"]].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize("formula", ["topic ~ year + gender", "signatures ~ topic + gender"])
def test_a_regression_recovers_what_the_raw_labels_blur(formula):
    frame, truth = petitions(12_000, 1200, 0.7)
    found = corrected_regression(frame, formula, **NAMES, positive="relief").set_index("term")
    model = smf.logit if formula.startswith("topic") else smf.ols
    term = "year" if formula.startswith("topic") else "topic"
    true = frame.assign(topic=1 * (truth == "relief"))
    row = found.loc[term]
    assert row["raw"] < row["low"] < model(formula, true).fit(disp=0).params[term] < row["high"]
    alone = model(formula, true[frame["gold"] != ""]).fit(disp=0)
    assert row["checked_only"] == pytest.approx(alone.params[term])
    assert row["high"] - row["low"] < row["checked_only_high"] - row["checked_only_low"]


def test_all_classes_or_a_number_may_be_the_predictor():
    frame, truth = petitions(6000, 600)
    found = corrected_regression(frame, "signatures ~ topic", **NAMES)
    true = smf.ols("signatures ~ topic", frame.assign(topic=truth)).fit().params
    assert found["term"].tolist() == true.index.tolist()
    assert (abs(found["estimate"] - true.to_numpy()) < 3 * found["error"]).all()
    noise = np.random.default_rng(0).normal(0, 2, len(frame))
    numbers = frame.assign(topic=frame["signatures"] + noise, y=2 * frame["signatures"] - noise / 9)
    numbers["gold"] = numbers.pop("signatures").where(frame["gold"] != "")
    row = corrected_regression(numbers, "y ~ topic", **NAMES, task="regression").iloc[1]
    assert row["raw"] < 1 and row["low"] < 2 < row["high"] < 2.2


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("topic ~ county", "No checked text has county = 'Kent'"),
        ("topic ~ sure", "sure = yes, all or none have 'relief'.*perfect separation"),
        ("topic ~ year + I(2 * year)", "follows from the other terms"),
        ("topic ~ yaer", "Did you mean 'year'"),
        ("year ~ gender", "must name the system's column"),
        ("topic ~ I(open('x'))", "cannot hold"),
        ("topic ~ log(signatures)", "no finite number"),
        ("topic + year", "needs one ~"),
        ("topic ~ (year", "fails"),
        ("topic ~ year^2", "does not make a power"),
        ("topic ~ gender + year**2", "does not make a power"),
        ("topic ~ I(year^2)", "does not make a power"),
    ],
)
def test_a_formula_that_cannot_be_answered_says_why(formula, message):
    frame, truth = petitions(400, 400 if "sure" in formula else 100)
    frame["county"] = np.where(frame.index == (frame["gold"] == "").idxmax(), "Kent", "Essex")
    frame["sure"] = np.where((truth == "relief") & (frame.index % 2 == 0), "yes", "no")
    with pytest.raises(InputError, match=message):
        corrected_regression(frame, formula, **NAMES, positive="relief")


def test_dates_are_years_and_rows_without_one_are_left_out():
    frame, _ = petitions(800)
    frame["date"] = frame["year"].astype(str).where(frame.index >= 10, "n.d.")
    found = corrected_regression(frame, "topic ~ date", **NAMES, positive="relief")
    plain = corrected_regression(frame[10:], "topic ~ year", **NAMES, positive="relief")
    assert found["estimate"].tolist() == pytest.approx(plain["estimate"].tolist())
    assert "leaves out 10 texts" in found.attrs["notes"][0]


def test_ranges_of_years_are_years_and_a_mistyped_one_is_left_out():
    frame, _ = petitions(800)
    frame["decade"] = frame["year"] // 10 * 10
    frame["span"] = [f"{year}-{year + 9}" for year in frame["decade"]]
    frame["typed"] = frame["year"].mask(frame.index == 0, 1176)

    def slope(frame, name):
        return corrected_regression(frame, f"topic ~ {name}", **NAMES, positive="relief").iloc[1]

    assert slope(frame, "span")["estimate"] == pytest.approx(slope(frame, "decade")["estimate"])
    assert slope(frame, "typed")["estimate"] == pytest.approx(slope(frame[1:], "year")["estimate"])
    assert slope(frame, "C(span)")["term"] == "C(span)[T.1710-1719]"


def test_terms_are_named_as_in_statsmodels():
    frame, truth = petitions(300, 300)
    frame["parish"] = np.array(["other", "St Ann", "St James"])[frame.index % 3]
    frame["decade"], formula = frame["year"] // 50 * 50, "topic ~ (parish + C(decade))**2"
    found = corrected_regression(frame, formula, **NAMES, positive="relief", family="linear")
    true = smf.ols(formula, frame.assign(topic=1 * (truth == "relief"))).fit().params
    assert dict(zip(found["term"], found["estimate"], strict=True)) == pytest.approx(dict(true))


@pytest.mark.parametrize("accuracy", [0.34, 0.9])
def test_a_level_with_few_checked_texts_gets_no_interval_and_the_others_stay(accuracy):
    frame, _ = petitions(accuracy=accuracy)
    frame["parish"] = np.array(["a", "b"])[frame.index % 2]
    is_open = frame["gold"] == ""
    frame.loc[
        [*frame.index[frame["gold"] == "relief"][:2], *frame.index[is_open][:20]], "parish"
    ] = "few"
    frame.loc[frame.index[is_open][20:23], "parish"] = "none"
    formula = "topic ~ gender + parish"
    found = corrected_regression(frame, formula, **NAMES, positive="relief", family="linear")
    assert found.set_index("term")["low"].isna().to_dict() == {
        "Intercept": False, "gender[T.woman]": False, "parish[T.b]": False, "parish[T.few]": True,
    }  # fmt: skip
    assert "without 3 texts" in found.attrs["notes"][0]


def test_a_period_of_one_text_starts_no_trend_and_two_periods_are_compared():
    frame, _ = petitions(1000)
    for width, expected in ((20, ["trend"]), (50, ["difference"] * 2)):
        frame["decade"] = (frame["year"] // width * width).mask(
            frame["gold"].ne("").cumsum().eq(1) & frame["gold"].ne(""), 1690
        )
        found = estimate(study_of(frame, Columns(**NAMES, groups=["decade"]), []), reference={})
        own = found.comparisons[found.comparisons["label"] == "relief"]
        assert own["comparison"].tolist() == expected and own["estimate"].count() == 1
        assert "1690" not in own["reference"].tolist()


@pytest.mark.parametrize("accuracy", [0.34, 0.9])
def test_counts_add_up_cover_the_truth_and_are_no_wider_than_wilsons(accuracy):
    held, widths = [], []
    for seed in range(12):
        frame, truth = petitions(2000, 100, accuracy, seed)
        counts = corrected_counts(frame[["topic", "gold", "gender"]], **NAMES, groups=["gender"])
        sums = counts.groupby("group")[["corrected", "documents"]].sum()
        assert sums["corrected"].to_numpy() == pytest.approx(sums["documents"] / 3)
        for row in counts.itertuples():
            has = (truth == row.label)[(frame["gender"] == row.group) | (row.group == "(all)")]
            hits = int(has[frame["gold"] != ""].sum())
            assert (
                hits <= row.low <= row.corrected <= row.high <= row.documents - row.checked + hits
            )
            held.append(row.low <= has.sum() <= row.high)
            low, high = binomtest(hits, row.checked).proportion_ci(method="wilson")
            widths.append((row.rate_high - row.rate_low) / (high - low))
    assert np.mean(held) > 0.88 and np.median(widths) < (0.75 if accuracy > 0.5 else 1)


def test_comparisons_are_those_of_the_shares_and_more_checking_reaches_the_width():
    frame, truth = petitions(8000, 400)
    frame["decade"] = frame["year"] // 10 * 10
    columns = Columns(**NAMES, groups=["decade", "gender"])
    found = estimate(study_of(frame, columns, []), reference={})
    counts = found.counts[found.counts["label"] == "relief"].set_index("group")
    gap, trend = (one(found.comparisons, label="relief", attribute=x) for x in ("gender", "decade"))
    shares, has = counts["corrected_rate"], truth == "relief"
    assert gap["estimate"] == pytest.approx(shares["woman"] - shares["man"])
    assert gap["low"] < has.groupby(frame["gender"]).mean().diff()["woman"] < gap["high"]
    decades = frame["decade"] / 10
    line = np.polyfit(decades, shares[frame["decade"].astype(str)], 1)[0]
    assert trend["estimate"] == pytest.approx(line)
    assert 0 < trend["low"] < np.polyfit(decades, has, 1)[0] < trend["high"]

    size = 400 + texts_to_check(found, 4)["more"][0]
    frame["gold"] = truth.where(np.random.default_rng(1).permutation(8000) < size)
    again = corrected_counts(frame, **NAMES)
    assert (again["rate_high"] - again["rate_low"]).max() == pytest.approx(0.04, rel=0.1)


def test_a_term_that_repeats_a_difference_is_no_clearer_than_it():
    frame, _ = petitions()
    columns = Columns(**NAMES, groups=["gender"])
    study = study_of(frame, columns, [])
    found = estimate(study, reference={})
    found.regressions += table_regressions(
        frame, study, columns, Formula("topic ~ gender"), positive="relief", family=None, notes=[]
    )
    assert found.coefficients["verdict"][1] == "clear"
    found.comparisons["verdict"] = "inconclusive"
    assert found.coefficients["verdict"][1] == "inconclusive"


def test_verdicts_follow_holms_method():
    from scipy.stats import norm
    from statsmodels.stats.multitest import multipletests

    z = np.array([4, 2.6, -2.3, 2.0, 0.5, np.nan])
    found = verdicts(pd.DataFrame({"estimate": z, "low": z - 1.96, "high": z + 1.96}))
    rejected = multipletests(2 * norm.sf(abs(z[:5])), method="holm")[0]
    assert [each == "clear" for each in found[:5]] == rejected.tolist()
    assert found[3:] == ["tentative", "inconclusive", "not_estimable"]


def test_a_column_of_decades_keeps_its_groups():
    frame, _ = petitions(600)
    frame["decade"] = 1600 + frame.index % 20 * 10
    assert corrected_counts(frame, **NAMES, groups=["decade"])["group"].nunique() == 21


def numbered(examples):
    for number, each in enumerate(examples):
        each.reference.user_data |= {"id": str(number), "unit": str(number)}
    return examples


def new_texts(found, count, **meta):
    return [{"key": "new", "words": 500, "sample": "", "meta": meta, "found": found}] * count


def test_a_label_that_was_not_on_offer_leaves_the_stratum_its_weight():
    """A small stratum has the label throughout, and a large one, of nine tenths, never."""
    examples = numbered([cats_example({"a": 1.0 * (n < 20)}, {"a": 0.0}) for n in range(40)])
    for number, each in enumerate(examples):
        data = each.reference.user_data
        data |= {"drawn": {"stratum": str(number < 20)}, "sampling_weight": 1 if number < 20 else 9}
        data["unknown_labels"] = ["a"] * (number >= 25)
    gold = [each.reference for each in examples]
    counting = Counting(get_task("textcat_multilabel"), [], gold, [examples])
    row = counting.estimates(new_texts([], 1000)).counts.iloc[0]
    assert (row["checked"], row["checked_only"]) == (25, pytest.approx(100))


def test_the_interval_allows_for_texts_of_a_class_that_was_dropped():
    """The model is never wrong on a and b, and calls the 8% of texts that are neither a."""
    cats = [{"a": 1.0 * (n % 4 == 0), "b": 1.0 * (n % 4 > 0)} for n in range(2000)]
    examples = numbered([cats_example(each, each) for each in cats])
    counting = Counting(get_task("textcat"), [], [x.reference for x in examples], [examples])
    texts = new_texts([["a", 0, 1.0]], 230 + 80) + new_texts([["b", 0, 1.0]], 690)

    def holds(share):
        counts = counting.estimates(texts, is_random=True, dropped_share=share).counts
        return one(counts, label="a")["low"] <= 230 <= one(counts, label="a")["high"]

    assert holds(dropped_share({"documents": 92, "source": {"left_out": {"label_dropped": 8}}}))
    assert not holds(0)


def test_a_text_for_which_a_label_was_not_on_offer_has_no_gold_count_of_it():
    examples = numbered([span_example([(0, 1, "PER")], [(0, 1, "PER")]) for _ in range(5)])
    gold = span_example([(1, 2, "LOC")], []).reference
    gold.user_data |= {"id": "x", "offset": 0, "unknown_labels": ["PER"]}
    text = {"key": document_key([gold]), "words": len(gold), "sample": "", "meta": {}}
    counting = Counting(get_task("ner"), [], [gold], [examples])
    counts = counting.estimates([text | {"found": [["PER", 0, 0.9]]}]).counts
    assert one(counts, label="LOC")[["corrected", "low", "high"]].tolist() == [1, 1, 1]
    assert one(counts, label="PER")["corrected"] == pytest.approx(1)


def test_a_formula_on_counts_of_names_is_a_rate_per_word():
    spans = [(0, 1, "PER")]
    examples = numbered([span_example(spans, spans) for _ in range(12)])
    for number, each in enumerate(examples):
        each.reference.user_data["meta"] = {"gender": "fm"[number % 2]}
    gold, task = [each.reference for each in examples], get_task("ner")
    name = [["PER", 0, 0.9]]
    texts = new_texts(name * 2, 30, gender="f") + new_texts(name * 6, 30, gender="m")
    texts[-1] = texts[-1] | {"words": 1000, "found": name * 12}
    counting = Counting(task, [], gold, [examples])
    found = counting.estimates(texts, formulas=["PER ~ gender"], is_random=True)
    assert np.exp(found.coefficients["raw"]).tolist() == pytest.approx([2 / 500, 3])
    for formula, message in (("PER ~ sex", "no field"), ("ORG ~ gender", "The labels are 'PER'")):
        with pytest.raises(InputError, match=message):
            check_formulas([formula], task, gold)


@pytest.mark.parametrize(
    ("women", "men", "with_a_count"),
    [
        ((90, 10), (10, 90), {"(all)", "f", "m"}),
        ((900, 100), (10, 90), {"f", "m"}),
        ((100, 0), (90, 10), set()),
    ],
)
def test_held_out_texts_correct_only_the_counts_of_texts_like_them(women, men, with_a_count):
    """Nine in ten of the annotated women's texts are `a`, and one in ten of the men's."""
    cats = [{"a": 1.0 * is_a, "b": 1.0 - is_a} for is_a in np.arange(200) % 10 > 0]
    cats[100:] = [{"a": each["b"], "b": each["a"]} for each in cats[100:]]
    examples = numbered([cats_example(each, each) for each in cats])
    for number, each in enumerate(examples):
        each.reference.user_data["meta"] = {"gender": "fm"[number // 100]}
    texts = [
        text
        for gender, numbers in (("f", women), ("m", men))
        for label, number in zip("ab", numbers, strict=True)
        for text in new_texts([[label, -1, 0.9]], number, gender=gender)
    ]
    gold = [each.reference for each in examples]
    counting = Counting(get_task("textcat"), ["gender"], gold, [examples])
    found = counting.estimates(texts, formulas=["a ~ gender"])
    assert set(found.counts.dropna(subset="corrected")["group"]) == with_a_count
    assert bool(found.regressions) == bool(with_a_count)
    codes = [note.code for note in found.notes]
    assert ("predictions_far_apart" in codes) == ("(all)" not in with_a_count)
