import json
import math

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from helpers import one
from scipy import stats
from sklearn import metrics as sk

from spacy_fairtrain import Audit, InputError, audit_table


def from_cells(**groups):
    """Each group's (TN, FP, FN, TP)."""
    rows = [
        (group, cell // 2, cell % 2)
        for group, cells in groups.items()
        for cell, count in enumerate(cells)
        for _ in range(count)
    ]
    return pd.DataFrame(rows, columns=["group", "gold", "pred"])


def audit(frame, **options):
    return audit_table(
        frame, **{"gold": "gold", "predicted": "pred", "groups": ["group"]} | options
    )


def recall_ratio(a, b):
    """Each group is a list of (found, total), one for each unit."""
    frames = [
        from_cells(**{group: (0, 0, total - found, found)}).assign(unit=f"{group}{number}")
        for group, units in (("a", a), ("b", b))
        for number, (found, total) in enumerate(units)
    ]
    result = audit(pd.concat(frames), unit="unit", positive=1, reference={"group": "b"})
    return one(result.ratios, criterion="equal_opportunity")


def random_frame(seed, classes=2, rows=600):
    rng = np.random.default_rng(seed)
    gold = rng.integers(classes, size=rows)
    pred = np.where(rng.random(rows) < 0.7, gold, rng.integers(classes, size=rows))
    columns = {"group": rng.choice(list("abc"), rows), "unit": rng.integers(30, size=rows)}
    return pd.DataFrame({"gold": gold, "pred": pred, **columns})


def test_worked_example():
    rates = audit(from_cells(a=(4, 2, 1, 2)), positive=1).rates.set_index("metric")["value"]
    expected = {"accuracy": 6 / 9, "precision": 1 / 2, "recall": 2 / 3, "f1": 4 / 7}
    assert rates[list(expected)].to_dict() == pytest.approx(expected)


def test_propublicas_published_table():
    frame = from_cells(black=(990, 805, 532, 1369), white=(1139, 349, 461, 505))
    result = audit(frame, positive=1, reference={"group": "white"})
    false_alarms = result.rates[result.rates["metric"] == "false_positive_rate"]["value"]
    assert list(false_alarms) == pytest.approx([0.4485, 0.2345], abs=5e-5)
    expected = {
        "statistical_parity": 1.690224,
        "equal_opportunity": 1.377549,
        "predictive_equality": 1.912093,
        "predictive_parity": 1.064904,
        "accuracy": 0.952728,
    }
    ratios = result.ratios.set_index("criterion")
    assert ratios["ratio"][list(expected)].to_dict() == pytest.approx(expected, abs=1e-6)
    assert list(ratios.loc["predictive_equality", ["low", "high"]]) == pytest.approx(
        [1.721, 2.125], abs=1e-3
    )
    assert list(ratios["verdict"][list(expected)]) == ["outside"] * 3 + ["within"] * 2
    assert one(result.epsilon_star)["epsilon_star"] == pytest.approx(1 / 1.912093)


def test_five_units_a_group():
    a = [(30, 40), (12, 20), (50, 60), (8, 15), (21, 25)]
    ratio = recall_ratio(a, [(45, 50), (18, 22), (70, 80), (28, 30), (9, 12)])
    assert [ratio.low, ratio.high] == pytest.approx([0.704, 1.028], abs=1e-3)


def test_zeros():
    def rows(found, total):
        return [(n < found, 1) for n in range(total)]

    none = recall_ratio(rows(0, 10), rows(10, 10))
    assert (none.ratio, none.low, round(none.high, 2), none.verdict) == (0, 0, 0.36, "outside")
    endless = recall_ratio(rows(5, 40), rows(0, 40))
    assert (endless.ratio, endless.high, endless.verdict) == (math.inf, math.inf, "inconclusive")
    assert endless.low == pytest.approx(1.10, abs=0.01)
    frame = from_cells(a=(0, 0, 40, 0), b=(0, 1, 40, 0))
    both = one(audit(frame, positive=1).ratios, criterion="equal_opportunity")
    assert (both.difference, both.verdict, both.reason) == (
        0,
        "not_estimable",
        "both rates are zero",
    )
    assert "one unit" in recall_ratio([(5, 9)], rows(5, 9)).reason


def test_independent_rows_give_wilsons_interval():
    rate = one(audit(from_cells(a=(0, 0, 300, 700)), positive=1).rates, metric="recall")
    expected = stats.binomtest(700, 1000).proportion_ci(method="wilson")
    assert [rate.low, rate.high] == pytest.approx(list(expected), abs=1e-4)


def test_copying_every_row_within_its_unit_adds_no_certainty():
    units = [(9, 10), (2, 10), (7, 10), (3, 10), (10, 10), (5, 10)]
    tenfold = [(10 * found, 10 * total) for found, total in units]
    assert recall_ratio(tenfold, tenfold).low == pytest.approx(recall_ratio(units, units).low)


def test_the_units_said_to_be_needed_do_settle_it():
    a, b = [(5, 10), (7, 10), (6, 10), (4, 10)], [(9, 10), (8, 10), (7, 10), (9, 10)]
    before = recall_ratio(a, b)
    times = math.ceil(1 + before.more_units / 8)
    assert before.verdict == "inconclusive" and 1 < times < 8
    assert recall_ratio(a * times, b * times).verdict == "outside"


@pytest.mark.parametrize("seed", range(3))
def test_rates_agree_with_fairlearn(seed):
    frame = random_frame(seed)
    peers = {
        "positive_rate": fair.selection_rate,
        "recall": fair.true_positive_rate,
        "false_positive_rate": fair.false_positive_rate,
        "precision": sk.precision_score,
        "accuracy": sk.accuracy_score,
        "f1": sk.f1_score,
    }
    peer = fair.MetricFrame(
        metrics=peers, y_true=frame.gold, y_pred=frame.pred, sensitive_features=frame.group
    ).by_group
    result = audit(frame, unit="unit", positive=1, reference={"group": "b"})
    ours = result.rates.pivot(index="group", columns="metric", values="value")
    np.testing.assert_allclose(ours[list(peers)], peer)
    ratio = one(result.ratios, group="c", criterion="equal_opportunity").ratio
    assert ratio == pytest.approx(peer["recall"]["c"] / peer["recall"]["b"])


def test_several_classes_agree_with_scikit_learn():
    frame = random_frame(0, classes=4)
    result = audit(frame, unit="unit")
    for group, part in frame.groupby("group"):
        rates = result.rates[result.rates["group"] == group]
        scores = rates[rates["metric"] == "f1"]["value"]
        assert list(scores) == pytest.approx(sk.f1_score(part.gold, part.pred, average=None))
        assert one(rates, metric="macro_f1").value == pytest.approx(scores.mean())
    matrix = result.confusion.pivot(index="gold", columns="predicted", values="count")
    np.testing.assert_array_equal(matrix, sk.confusion_matrix(frame.gold, frame.pred))


def test_several_labels_agree_with_scikit_learn():
    gold, pred = np.random.default_rng(0).random((2, 200, 3)) < 0.4
    cells = [["; ".join(np.array(list("xyz"))[row]) for row in side] for side in (gold, pred)]
    frame = pd.DataFrame({"gold": cells[0], "pred": cells[1], "group": "a"})
    overall = audit(frame, task="textcat_multilabel").overall
    assert list(overall[overall["metric"] == "f1"]["value"]) == pytest.approx(
        [sk.f1_score(gold, pred, average="micro"), *sk.f1_score(gold, pred, average=None)]
    )


def test_a_label_that_one_group_lacks_does_not_lower_its_mean():
    frame = pd.DataFrame({"gold": list("xxyyzzxxyy"), "group": list("aaaaaabbbb")})
    rates = audit(frame.assign(pred=frame.gold)).rates
    assert list(rates[rates["metric"] == "macro_f1"]["value"]) == pytest.approx([1, 1])


def test_regression_agrees_with_scikit_learn_and_students_t():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"gold": rng.normal(size=80), "group": list("ab") * 40})
    frame["pred"] = frame.gold + rng.normal(size=80) + 3 * (frame.group == "b")
    result = audit(frame, task="regression", reference={"group": "a"})
    a, b = (part for _, part in frame.groupby("group"))
    errors = [sk.mean_absolute_error(part.gold, part.pred) for part in (b, a)]
    assert one(result.ratios, criterion="error_ratio").ratio == pytest.approx(errors[0] / errors[1])
    signed = one(result.ratios, criterion="signed_error")
    welch = stats.ttest_ind(b.pred - b.gold, a.pred - a.gold, equal_var=False)
    assert [signed.difference_low, signed.difference_high] == pytest.approx(
        list(welch.confidence_interval()), abs=0.01
    )


def test_a_difference_from_two_units_is_no_surer_than_their_mean():
    errors = np.array([-55, -22, *np.linspace(-100, 110, 33)])
    frame = pd.DataFrame({"gold": 1800, "pred": 1800 + errors, "group": [*"aa", *"b" * 33]})
    signed = one(audit(frame, task="regression").ratios, criterion="signed_error")
    sides = [stats.ttest_1samp(x, 0).confidence_interval() for x in (errors[:2], errors[2:])]
    width = np.hypot(*(high - low for low, high in sides))
    assert signed.difference_high - signed.difference_low == pytest.approx(width)


def test_calibration_agrees_with_scikit_learn():
    from sklearn.calibration import calibration_curve

    frame = random_frame(0).assign(p=np.random.default_rng(1).random(600))
    table = audit(frame, positive=1, probability="p").calibration
    part, rows = frame[frame.group == "a"], table[table["group"] == "a"]
    np.testing.assert_allclose(
        [rows["observed"], rows["predicted"]], calibration_curve(part.gold, part.p, n_bins=5)
    )


def test_groups_are_binned_crossed_and_never_dropped():
    frame = random_frame(0).assign(
        date=["1851-03-01", "2 May 1869", None] * 200, group=["Female", "female ", "male"] * 200
    )
    options = {"bins": {"date": 10}, "intersections": [["group", "date"]]}
    groups = audit(frame, groups=["group", "date"], **options).groups
    assert dict(zip(groups["group"], groups["items"], strict=True)) == {
        "(all)": 600,
        "Female": 400,
        "male": 200,
        "1850–1859": 200,
        "1860–1869": 200,
        "(missing)": 200,
        "Female × 1850–1859": 200,
        "Female × 1860–1869": 200,
        "male × (missing)": 200,
    }


@pytest.mark.parametrize(
    ("gold", "pred"),
    [([1, 0], [1.0, 0.0]), (["1", "0"], ["1.0", "0.0"]), (["Yes", "No"], ["yes", "no"])],
)
def test_other_spellings_of_a_label_are_no_errors(gold, pred):
    result = audit(pd.DataFrame({"gold": gold, "pred": pred, "group": "a"}))
    assert one(result.overall, label="(all)", metric="accuracy").value == 1


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({}, {"groups": ["grop"]}, "Did you mean 'group'.*'unit'"),
        ({}, {"reference": {"group": "z"}}, "'a', 'b', 'c'"),
        ({"pred": "yes"}, {}, "never match"),
        ({"pred": [None, *[1] * 599]}, {}, "1 row.*are empty"),
        ({"group": [f"name {n}" for n in range(600)]}, {}, "600 values.*unit"),
        ({}, {"epsilon": 1.2}, "between 0 and 1"),
    ],
)
def test_bad_input_is_named(change, options, words):
    with pytest.raises(InputError, match=words):
        audit(random_frame(0).assign(**change), **options)


def test_thirty_labels_give_no_finding_by_chance():
    audits = [audit(random_frame(seed, 30, 3000), unit="unit") for seed in range(10)]
    assert all(result.ratios["excludes_one"].any() for result in audits)
    assert sum(any(f.kind in ("gap", "share") for f in a.findings) for a in audits) <= 1


def test_an_audit_is_stored_as_strict_json_and_shown_as_text(tmp_path):
    result = audit(from_cells(**{"<b>=a": (9, 9, 9, 9), "b": (30, 0, 9, 9)}), positive=1)
    result.to_disk(tmp_path)
    json.loads((tmp_path / "metrics.json").read_bytes(), parse_constant=pytest.fail)
    assert np.isinf(result.ratios["ratio"]).any()
    pd.testing.assert_frame_equal(
        Audit.from_disk(tmp_path).ratios, result.ratios, check_dtype=False
    )
    assert max(map(len, str(result).splitlines())) <= 80
    assert "&lt;b&gt;=a" in result._repr_html_() and "<b>" not in result._repr_html_()
