"""Every sentence on scores and gaps, read back from the text and checked against the saved tables.

Nothing here uses the code that chooses or words the claims.
"""

import json
import math
import os
import re
from collections import Counter

import pandas as pd
import pytest
from simulated_audits import simulated_facts

from spacy_fairtrain import Audit, audit_table
from spacy_fairtrain.metrics import CRITERIA, METRICS
from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.methods import methods
from spacy_fairtrain.report.paper_table import markdown_table
from spacy_fairtrain.report.screen import in_full, screen
from spacy_fairtrain.report.summary import summarise

ALL, MISSING = "(all)", "(missing)"
QUICK = (0, 2, 3, 6, 13, 35, 51, 56, 58, 66)  # chosen for their kinds of claim, which most lack
MANY = [n for n in range(int(os.environ.get("FAIRTRAIN_SIMULATED_AUDITS", "80"))) if n not in QUICK]
NUMBER = r"(?:[-+]?\d+(?:\.\d+)?|∞)"
INTERVAL = rf"({NUMBER}) \[({NUMBER}), ({NUMBER})\]"
SIZE = r"(?: \([\d,]+ \w+\))?"
BOUND = re.compile(
    r"By ([\w ×]+), ([^.]+?) shows no clear gap between (.+?) and (?:any of )?(.+?)(?:: |\. It is )"
    r".*?any gap in that score is smaller than (\d+(?:\.\d+)?)( percentage point)?"
)
GAP = re.compile(
    rf"(?:works|does|run) (worse|better|higher|lower)(?:, compared with the truth,)? where "
    rf"([\w ×]+?) is ([^:]+?){SIZE} than where it is ([^:]+?){SIZE}(?:, with (\w+) held equal)?: "
    rf"([^:;]+?) is ({NUMBER}) against ({NUMBER})"
)
TOO_FEW = re.compile(
    r"By ([\w ×]+), (?:the data are too few|it is not possible) to compare (.+?\)) with "
)
ADJUSTED = re.compile(rf"is {INTERVAL} as it stands, and {INTERVAL} adjusted for \w+\. ([^.]+)\.")


def flat(text):
    return " ".join(text.split())


def as_float(text):
    return float(text.replace("∞", "inf"))


def group_of(words):
    """Turn a group's name in a sentence back into its name in a table."""
    name = re.sub(r"^(those )?(recorded as )?|[“”]", "", words)
    return name.replace("with no known value", MISSING).replace("not known", MISSING)


def groups_of(words):
    return [group_of(name) for name in re.split(", | and ", words)]


class Case:
    """One simulated audit: its files as a user would read them, and all that is said of it."""

    def __init__(self, seed, folder):
        self.facts = facts = simulated_facts(seed)
        facts.audit.to_disk(folder)
        self.folder, self.summary = folder, (summary := summarise(facts))
        for name in ("ratios", "adjusted", "trends", "rates", "overall", "groups"):
            setattr(self, name, self._read(name))
        self.rows = [*self.ratios, *self.adjusted]
        self.for_whom = " ".join([summary.for_whom, *summary.gaps, summary.ruled_out])
        self.first_screen = " ".join([*summary.how_good, self.for_whom, *summary.how_sure])
        self.findings = " ".join(finding.text for finding in summary.findings)
        self.statement, self.printed = summary.statement, repr(facts.audit)
        self.terminal = flat(screen(facts))
        self.texts = [self.first_screen, self.findings, self.statement, self.terminal]
        self.texts.append(flat(in_full(facts)).replace("inf", "∞"))
        self.leading = summary.metric, summary.rate.label
        self.is_judged = facts.scores["baseline"]["is_beaten"]

    def _read(self, name):
        table = pd.read_csv(self.folder / f"{name}.csv")
        words = table.columns.intersection(["clear_gap", "adjusted_for", "reason", "note"])
        table[words] = table[words].astype(object).fillna("")
        return list(table.itertuples())

    def compared(self, attribute, one, other, score, adjusted_for=""):
        """The rows that a sentence on two groups and a score can mean."""
        words, _, label = re.sub(r"^overall | \((over|without) .*", "", score).partition(" for ")
        return [
            row
            for row in self.rows
            if (row.attribute, row.adjusted_for) == (attribute, adjusted_for)
            and {row.group, row.reference} == {one, other}
            and (CRITERIA[row.criterion].words, row.label) == (words, label or ALL)
        ]


def check_bounds(case):
    """A bound covers the leading score of the groups that it names, and is the same everywhere."""
    given = {}
    for text in case.texts:
        for attribute, score, reference, names, amount, points in BOUND.findall(text):
            groups = [name for name in groups_of(names) if not re.fullmatch(r"\d+ more", name)]
            bound = float(amount) / (100 if points else 1)
            assert given.setdefault((attribute, *groups), (score, bound)) == (score, bound)
            reach = []
            for group in groups:
                (row,) = case.compared(attribute, group, group_of(reference), score)
                assert not row.clear_gap and row.verdict != "not_estimable"
                reach += [abs(row.difference_low), abs(row.difference_high)]
                assert abs(row.value - row.reference_value) < bound
            assert max(reach) < bound
            assert " more" in names or bound - max(reach) <= (0.0101 if points else bound / 10)
            scored = {CRITERIA[x.criterion].words for x in case.ratios if x.attribute == attribute}
            assert case.summary.metric in score or case.summary.metric not in scored
    for text in (case.first_screen, case.statement, case.terminal):
        assert bool(BOUND.search(text)) == ("other scores can be larger" in text)


def check_gaps(case):
    """A gap that is claimed is marked, with those numbers and that way round."""
    for text in case.texts:
        found = GAP.findall(text)
        assert len(found) == len(re.findall(r"(?:worse|better|higher|lower|truth,) where", text))
        for word, attribute, one, other, held, score, own, others in found:
            one, other = group_of(one), group_of(other)
            (row,) = case.compared(attribute, one, other, score, held)
            rates = {row.group: row.value, row.reference: row.reference_value}
            assert row.clear_gap and row.conclusion.startswith(row.clear_gap)
            for quoted, group in ((own, one), (others, other)):
                assert float(quoted) == pytest.approx(
                    rates[group], abs=0.051 if "mean" in score else 0.0051
                )
            is_fault = CRITERIA[row.criterion].name in ("mae", "false_positive_rate")
            is_higher = {"higher": True, "lower": False, "worse": is_fault, "better": not is_fault}
            assert (rates[one] > rates[other]) == is_higher[word]
    for gap in case.summary.gaps:
        for _, attribute, one, other, held, score, *_ in GAP.findall(gap):
            (row,) = case.compared(attribute, group_of(one), group_of(other), score, held)
            is_small = row.criterion != "signed_error" and 0.8 <= row.low <= row.high <= 1.25
            assert ("The gap is small" in gap) == is_small


def check_no_gap_is_denied(case):
    marked = [row for row in (*case.rows, *case.trends) if row.clear_gap]
    errors = [
        row
        for row in marked
        if row.clear_gap in ("worse", "better") or "signed_error" in row  # in any of its columns
    ]
    assert bool(errors) == bool(case.summary.gaps) == (not case.summary.for_whom)
    for text in case.texts:
        assert not (marked and "No comparison shows" in text)
        for scale in re.findall(r"no clear trend with (\w+)", text):
            assert not [row for row in case.trends if row.attribute == scale and row.clear_gap]
        for attribute, names in TOO_FEW.findall(text):
            named = groups_of(re.sub(r" \([^()]*\)", "", names).replace(" or ", " and "))
            for row in (row for row in case.rows if row.clear_gap and row.attribute == attribute):
                is_leading = (CRITERIA[row.criterion].words, row.label) == case.leading
                assert not (is_leading and row.group in named)
    # Whoever has a marked gap is named among the gaps, and not merely somewhere.
    clear = " ".join(x.text for x in case.summary.findings if x.kind in ("gap", "trend", "more"))
    assert all(x.text in case.statement for x in case.summary.findings if x.kind in ("gap", "more"))
    for text in (" ".join(case.summary.gaps), clear):
        names = group_of(text)
        for row in errors:
            assert row.attribute in text
            assert getattr(row, "group", "") in names or " more)" in text or row.adjusted_for
    # A marked gap that is not quoted, under any name, is owned up to as a further one.
    quoted = {
        (row.attribute, row.group, round(abs(row.difference), 7))
        for _, attribute, one, other, held, score, *_ in GAP.findall(case.findings)
        for row in case.compared(attribute, group_of(one), group_of(other), score, held)
    }
    further = " ".join(x.text for x in case.summary.findings if x.kind == "more")
    for row in (row for row in case.ratios if row in errors):
        is_quoted = (row.attribute, row.group, round(abs(row.difference), 7)) in quoted
        assert is_quoted or f"by {row.attribute} (" in further
    shares = " ".join(x.text for x in case.summary.findings if x.kind == "share")
    for row in (row for row in marked if row not in errors):
        is_quoted = (row.attribute, row.group, round(abs(row.difference), 7)) in quoted
        assert is_quoted or row.attribute in shares or row.adjusted_for
        assert row.group in group_of(clear + shares) or " more)" in shares or row.adjusted_for
    assert all(flat(gap) in case.terminal for gap in case.summary.gaps)
    assert ("differ clearly only in" in case.for_whom) == bool(marked and not errors)


def check_no_group_is_dropped(case):
    if case.is_judged:
        for row in case.ratios:
            if "×" not in row.attribute:
                assert {row.group, row.reference} <= set(re.findall(r"[()\w]+", names_in(case)))


def names_in(case):
    return re.sub(r"\((?!missing)|(?<!missing)\)", " ", group_of(case.statement))


def check_numbers(case):
    """Every number with decimals is a cell of a table, or a trend's change from end to end."""
    cells = [0.333, 0.8, 1.25]
    for row in (*case.rows, *case.rates, *case.overall):
        cells += [cell for cell in row[1:] if isinstance(cell, float)]
    for row in case.trends:
        cells += [each * (row.last - row.first) for each in (row.slope, row.low, row.high)]
    stored = json.loads((case.folder / "metrics.json").read_text("utf-8"))["fairness"]
    for each in stored["without_one_unit"]:
        cells += [float(each[name] or 0) for name in ("value", "low", "high")]
    written = {f"{abs(x) * by:.{n}f}" for x in cells for by in (1, 100) for n in (1, 2, 3, 4)}
    for text in (case.first_screen, case.findings, case.statement):
        text = re.sub(r"smaller than [\d.]+", "", text)
        assert set(re.findall(r"\d+\.\d+", text)) <= written
        assert not re.search(r"\b1[678]\d\d\.\d|\bnan\b|–[\],]| – ", text)


def check_qualifications(case):
    """What is said of an adjustment, or of leaving a unit out, follows from its own numbers."""
    for sentence in (finding.text for finding in case.summary.findings):
        if "The ratio of" in sentence and (match := ADJUSTED.search(sentence)):
            raw, low, high, adjusted, *_ = map(as_float, match.groups()[:6])
            if "hides" in match[7]:
                assert low <= 1 <= high and _is_under_half(raw, adjusted)
            if "Most of the gap goes" in match[7]:
                assert _is_under_half(adjusted, raw)
            if match[7] == "The gap remains":
                assert (raw - 1) * (adjusted - 1) >= 0
    pattern = rf"a ratio of {INTERVAL}, [\w ]+\. That finding vanishes .*? is then {INTERVAL}"
    for before, _, _, after, _, _ in re.findall(pattern, case.findings):
        assert _is_under_half(as_float(after), as_float(before))


def _is_under_half(ratio, of):
    """Compare on a log scale, with room for the rounding of both."""
    if of in (0, math.inf):
        return True
    ends = [(max(ratio + a, 1e-9), of + b) for a in (-0.05, 0.05) for b in (-0.005, 0.005)]
    return any(math.log(new) / math.log(old) < 0.5 for new, old in ends)


def check_limits(case):
    """A label that is never found, a single author and a near baseline are told everywhere."""
    everywhere = (case.first_screen, case.statement, case.terminal)
    recalls = [row for row in case.overall if row.metric == "recall" and row.label != ALL]
    for text in (*everywhere, flat(case.printed)):
        never, hardly = (
            re.findall(
                r"(\w+) \(", "".join(re.findall(rf"{words} finds (.*?\))(?:\.|, and)", text))
            )
            for words in ("never", "hardly ever")
        )
        assert set(never) == {x.label for x in recalls if x.denominator and not x.numerator}
        assert set(hardly) == {x.label for x in recalls if 0 < x.value <= 0.1}
        assert ("is from one author" in text) == (case.groups[0].units == 1)
    gain = abs(case.facts.scores["baseline"]["gain"]["value"])
    for text in everywhere:
        assert ("not clearly better" in text) == (case.is_judged and gain < 0.05)
        assert case.is_judged or ("does not beat" in text and "learnt nothing" not in text)


def check_one_verdict(case):
    stored = json.loads((case.folder / "metrics.json").read_text("utf-8"))["fairness"]
    counts = {(x.attribute, x.group, x.label, x.metric): x for x in case.rates}
    marks = {}
    for row, in_json in zip(case.rows, stored["ratios"] + stored["adjusted"], strict=True):
        assert row.conclusion == in_json["conclusion"]
        assert row.conclusion.startswith(row.clear_gap)
        assert not row.clear_gap or "inconclusive" not in row.conclusion
        assert ("outside" in row.conclusion) == bool(
            row.clear_gap and (row.high < 0.8 or row.low > 1.25)
        )
        if row.clear_gap and row.criterion != "signed_error":
            assert row.low > 1 or row.high < 1
        metric = CRITERIA[row.criterion]
        if not row.adjusted_for and metric.proportion and not math.isnan(row.low):
            sides = [counts[row.attribute, x, row.label, metric.name] for x in row[2:4]]
            # The widths tell counts that are the same from those that agree by accident.
            same = [(x.denominator, x.high - x.low, min(x.value, 1 - x.value)) for x in sides]
            key = (*row[1:3], f"{abs(row.difference):.7f}", *(f"{n:.7f}" for x in same for n in x))
            assert marks.setdefault(key, bool(row.clear_gap)) == bool(row.clear_gap), row
    for block in case.printed.split("\n\n"):
        header, *lines = (re.split(r"\s{2,}", line) for line in block.splitlines())
        if header[-1] == "verdict" and "×" not in header[0]:
            score = header[2].removesuffix(" [95%]").replace("mean error", METRICS["mae"].words)
            for group, *cells in (line for line in lines[1:] if len(line) == 5 and line[2] != "–"):
                verdicts = [
                    row.conclusion
                    for row in case.ratios
                    if (row.attribute, row.group) == (header[0], group.partition(", ")[0])
                    and CRITERIA[row.criterion].words == score
                ]
                assert verdicts[0] == cells[-1]


def check_methods(case):
    """The methods have a sentence for all that the saved files show was done, and no other."""
    stored = json.loads((case.folder / "metrics.json").read_text("utf-8"))["fairness"]
    codes = {message["code"] for message in stored["messages"]}
    tested = sum(not math.isnan(row.alpha) for row in (*case.rows, *case.trends))
    references = dict.fromkeys(f"“{row.reference}” for {row.attribute}" for row in case.ratios)
    adjusted = dict.fromkeys(
        f"by {x.attribute}, with {x.adjusted_for} held equal" for x in case.adjusted
    )
    missing = [row.attribute for row in case.groups if row.group == MISSING]
    everything, labels = case.groups[0], {row.label for row in case.overall}
    has_intervals = any(not math.isnan(row.low) for row in case.overall)
    is_due = {
        "The task is ": True,
        r"The (one|\d) (class|label)": stored["task"] != "regression",
        rf"We scored {everything.items:,} ": True,
        "The scores are for the label": ALL not in labels and len(labels) == 1,
        "A span counts as found .* match exactly": stored["task"] == "ner",
        "The scores weight each text": "passages_weighted" in codes,
        f"Cases with no value for {' or '.join(missing)} form": missing,
        rf"The 95% .* each {stored['unit']} \(n = {everything.units:,}\)": has_intervals,
        "They are (Wilson|t) intervals": has_intervals,
        f"With {everything.units} as the number of units": not has_intervals,
        re.escape(
            f"We compared each group with a reference group ({'; '.join(references)})"
        ): references,
        rf"We also adjusted .* \({'; '.join(adjusted)}\)": adjusted,
        "Mean signed errors": any(row.criterion == "signed_error" for row in case.ratios),
        "A group's mean over the labels": any(
            x.note != y.note and x.value >= 0
            for x in case.rates
            for y in case.overall
            if x.metric == y.metric == "macro_f1"
        ),
        "Trends along (year|period)": case.trends,
        f"We call a gap clear .* over {tested:,} comparison": tested and case.is_judged,
        "Since the model does not beat the baseline": not case.is_judged,
        "We compared it with a trivial baseline: a guess": True,
        "This account was written by": True,
    }
    due = [pattern for pattern, is_true in is_due.items() if is_true]
    said = re.split(r"(?<=\.) (?=[A-Z])", methods(case.facts))
    assert [x for x in said if not any(re.match(pattern, x) for pattern in due)] == []
    assert [pattern for pattern in due if not any(re.match(pattern, x) for x in said)] == []


def check_means(case):
    """A mean takes every label that the two groups have, and a sentence names any other."""
    recalls = {(x.attribute, x.group, x.label): x for x in case.rates if x.metric == "recall"}
    labels = [x.label for x in case.overall if x.metric == "recall" and x.denominator]
    rows = [row for row in case.ratios if row.criterion == "balanced_accuracy"]
    for row in rows if case.facts.audit.task == "textcat" else ():
        pairs = {x: [recalls[row.attribute, group, x] for group in row[2:4]] for x in labels}
        shared = {x: pair for x, pair in pairs.items() if all(y.denominator for y in pair)}
        for side, value in enumerate((row.value, row.reference_value) if shared else ()):
            assert value == pytest.approx(sum(x[side].value for x in shared.values()) / len(shared))
        for attribute, score, _, names, *_ in BOUND.findall(case.findings):
            if attribute == row.attribute and row.group in groups_of(names):
                assert ("(" in score) == (len(shared) < len(labels))
                assert "over" in score or all((x in score) != (x in shared) for x in labels)


def check_differences(case):
    """A difference of means of separate authors is known no better than either mean."""
    widths = {x[1:3]: x.high - x.low for x in case.rates if x.metric == "signed_error"}
    for row in (row for row in case.ratios if row.criterion == "signed_error"):
        for group in row[2:4]:
            width = row.difference_high - row.difference_low
            assert not width < widths[row.attribute, group] - 1e-6


def check_examples_and_excuses(case):
    """A further gap that is quoted is marked, and only the annotations can account for a share."""
    example = (
        rf"Among them, (.+?) is ({NUMBER}) where ([\w ×]+?) is (.+?), against ({NUMBER}) "
        r"where it is (.+?)\."
    )
    found = re.findall(example, case.findings)
    assert len(found) == case.findings.count("Among them")
    for score, own, attribute, one, others, other in found:
        (row,) = case.compared(attribute, group_of(one), group_of(other), score)
        expected = pytest.approx([row.value, row.reference_value], abs=0.051)
        assert row.clear_gap and [float(own), float(others)] == expected
    shares = rf"({NUMBER})% against ({NUMBER})%;.*? are ({NUMBER})% and ({NUMBER})%, which (\w+)"
    for *numbers, verb in re.findall(shares, case.findings):
        a, b, c, d = map(float, numbers)
        part = (c - d) / (a - b)
        assert (verb == "accounts") == (part >= 0.5) or abs(part - 0.5) < 0.05
    assert not any("need be no error" in text for text in case.texts)


def check_form(case):
    """The statement stands alone, and the terminal does not break an interval."""
    assert case.statement.startswith("The model ") and case.statement.endswith("2 texts are odd.")
    assert not re.search(r"WARNING|`|\btables?\b|Findings|\(missing\)|could settle", case.statement)
    assert all(x.count("[") == x.count("]") for x in case.printed.split("\n\n")[0].splitlines())
    assert case.printed in in_full(case.facts)  # these attributes have no other names
    stored = Audit.from_disk(case.folder)
    assert repr(stored) == case.printed and stored.findings == case.facts.audit.findings


CHECKS = [check for name, check in globals().items() if name.startswith("check_")]


def run_checks(seeds, folder):
    """Check each audit, and count the kinds of claim that were made."""
    made = Counter()
    for seed in seeds:
        case = Case(seed, folder)
        for check in CHECKS:
            try:
                check(case)
            except (AssertionError, ValueError) as error:
                raise AssertionError(f"{check.__name__}, seed {seed}: {case.findings}") from error
        made.update(type(claim).__name__ for claim in case.summary.claims)
        made["bounds read"] += len(BOUND.findall(case.findings))
    assert made["bounds read"] == made["Bound"]
    return made


def test_every_claim_agrees_with_the_tables(tmp_path):
    kinds = {"Bound", "TooFew", "Unfound", "Gap", "Drift", "FurtherGaps", "FurtherShares"}
    assert kinds | {"UnequalShares", "NotJudged"} <= set(run_checks(QUICK, tmp_path))


def test_the_first_screen_names_every_group_with_a_gap_and_calls_a_small_one_small():
    wrong = {"a": 2400, "b": 2700, "c": 2700, "d": 2700, "e": 2700, "f": 2700}
    rows = [(n % 2, (n + (n < wrong[x])) % 2, x) for x in wrong for n in range(6000)]
    frame = pd.DataFrame(rows, columns=["gold", "predicted", "county"])
    audit = audit_table(frame, gold="gold", predicted="predicted", groups=["county"])
    gaps = summarise(Facts(title="", audit=audit, scores={})).gaps
    assert gaps[0].endswith("accuracy is 0.55 against 0.60. The gap is small."), gaps
    assert set(re.findall(r"\b[a-f]\b", " ".join(gaps))) == set(wrong), gaps


def test_a_class_that_a_third_group_lacks_hides_no_gap():
    rows = [(x, "accident", "accident") for x in ("female", "male", "") for _ in range(200)]
    rows += [(x, "suicide", "suicide") for x in ("female", "male", "") for _ in range(60)]
    rows += [("male", "homicide", "homicide")] * 50
    rows += [("female", "homicide", "accident")] * 40 + [("female", "homicide", "homicide")] * 10
    frame = pd.DataFrame(rows, columns=["sex", "gold", "predicted"])
    options = {"groups": ["sex"], "reference": {"sex": "male"}}
    audit = audit_table(frame, gold="gold", predicted="predicted", **options)
    facts = Facts(title="", audit=audit, scores={})
    statement = summarise(facts).statement
    assert GAP.findall(statement)[0][-3:] == ("balanced accuracy", "0.73", "1.00")
    assert "recall for homicide is 0.20" in statement
    assert "balanced accuracy (without homicide) shows no clear gap" in statement
    assert "(missing), without homicide" in markdown_table(audit, facts.subject)


@pytest.mark.slow
def test_every_claim_agrees_with_the_tables_of_many_audits(tmp_path):
    made = run_checks(MANY, tmp_path)
    assert {"Adjusted", "Drift", "Fragile", "FurtherGaps", "NotJudged", "OneUnit"} <= set(made)
