"""The page on a corpus in which both the authors and the persons named have a gender."""

import re

import pytest
from helpers import span_example
from lxml import html

from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.evaluation.held_out import HeldOut
from spacy_fairtrain.evaluation.scoring import evaluate
from spacy_fairtrain.report import gap_figures
from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.page import write_report

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def facts():
    gold, examples = [(0, 1, "PER"), (2, 3, "PER"), (5, 6, "LOC")], []
    for n in range(24):
        meta = {"gender": ["female", "male"][n % 2], "town": ["Bath", "York"][n // 12]}
        examples.append(span_example(gold, gold[n % 3 == 0 :], **meta))
        examples[-1].reference.user_data |= {"id": str(n), "unit": str(n)}
        sexes = {"0:1:PER": {"sex": "female"}, "2:3:PER": {"sex": "male"}}
        examples[-1].reference.user_data["span_attributes"] = sexes
    corpus = CorpusFile(
        source="",
        task="ner",
        groups=["gender", "town"],
        intersections=[["gender", "town"]],
        mention_groups={"gender": {"labels": ["PER"], "attribute": "sex"}},
    )
    return Facts.from_evaluation(evaluate([HeldOut(examples, [])], corpus, "book"), "A", corpus)


def test_the_two_genders_are_told_apart_and_only_persons_are_claimed(facts, tmp_path):
    page = html.parse(write_report(facts, tmp_path)).getroot()
    captions = [each.text for each in page.iter("caption") if "person named" in each.text]
    assert captions and all("for PER" in each for each in captions)
    svg = (tmp_path / "figures/groups.svg").read_text("utf-8")
    assert "(recall for PER)" in " ".join(re.findall(r">([^<]+)</text>", svg))
    footers = {each.text_content() for each in page.xpath("//ol[@id='mistakes']/li/small")}
    assert (
        "3 · the gender recorded for the whole text: male · Bath · "
        "the gender of the person named: female"
    ) in footers


def test_crossed_groups_are_drawn_only_with_a_gap(facts):
    audit, crossed = facts.audit, "gender × town"
    assert crossed not in set(gap_figures.scores_to_draw(audit)["attribute"])
    audit.ratios.loc[audit.ratios["attribute"] == crossed, "clear_gap"] = "worse"
    assert crossed in set(gap_figures.scores_to_draw(audit)["attribute"])
