"""Links and connections on held-out texts, against counts made the slow way."""

import random
from collections import Counter

import pytest
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.corpus.further_names import NESTED
from spacy_fairtrain.corpus.shared_texts import text_key
from spacy_fairtrain.estimation.entity_counts import TOO_FEW_LINKS, count_by_fields
from spacy_fairtrain.estimation.estimator import TOO_FEW
from spacy_fairtrain.evaluation import scoring
from spacy_fairtrain.evaluation.connections import connections, place_of
from spacy_fairtrain.evaluation.held_out import HeldOut
from spacy_fairtrain.evaluation.link_scores import Linking
from spacy_fairtrain.evaluation.register_fields import grouping_fields
from spacy_fairtrain.linking.register import Entry
from spacy_fairtrain.report import link_sentences
from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.link_tables import linking_section, share_tables

VOCAB = Vocab()
SEX = "sex of the person named"
REGISTER = {
    name: Entry(id=name, kind="person", name=name, fields={"sex": sex} if sex else {})
    for names, sex in (("ABCD", "female"), ("EFGHIJ", "male"), ("K", ""))
    for name in names
}


def corpus_file(**keys):
    return CorpusFile(source="texts.jsonl", task="ner", labelled_by="people", **keys)


def passage(gold, predicted, document="a", offset=0, **data):
    """Each name is (first word, last word + 1, link)."""
    docs = []
    for names in (predicted, gold):
        doc = Doc(VOCAB, words=[f"{document}-{offset}", *["w"] * 15])
        doc.set_ents([Span(doc, start, end, "PER", kb_id=link) for start, end, link in names])
        doc.user_data = {"id": document, "unit": document, "offset": offset, "meta": {}} | data
        docs.append(doc)
    return Example(*docs)


def named(links):
    return [(n, n + 1, link) for n, link in enumerate(links) if link != "-"]


def facts_of(examples, monkeypatch, train=(), **keys):
    monkeypatch.setattr(scoring, "register_of", lambda corpus: REGISTER)
    corpus = corpus_file(**keys)
    evaluation = scoring.evaluate([HeldOut(examples, list(train))], corpus, "letter")
    return Facts.from_evaluation(evaluation, "", corpus)


def counts_of(examples, train=(), **keys):
    scores = Linking.of([HeldOut(examples, list(train))], corpus_file(**keys), REGISTER).scores()
    rows = {(row["group"], row["metric"]): row for row in scores["rates"]}
    return {key: (row["numerator"], row["denominator"]) for key, row in rows.items()}


def letters(count, seed=0, women_missed=0.5):
    """Letters of two passages, as strings of gold and of predicted links. A dash is no name."""
    rng, texts = random.Random(seed), {}

    def predicted(link):
        if rng.random() < (women_missed if link in "ABCD" else 0.1):
            return "-"
        return link if rng.random() < 0.9 else rng.choice("ABCDEFGHIJK")

    for number in range(count):
        for offset in (0, 100):
            gold = "".join(rng.choices("ABCDEFGHIJK---", k=rng.randrange(6)))
            texts[f"l{number}", offset] = gold, "".join(map(predicted, gold))
    return texts


def as_examples(texts, **data):
    return [passage(*map(named, both), *place, **data) for place, both in texts.items()]


def test_a_connection_is_a_pair_of_different_persons_in_one_place():
    assert connections(["b", "a", "b", "NIL", "", "c"]) == [("a", "b"), ("a", "c"), ("b", "c")]
    doc = passage([], [], offset=50, cuts=[10]).reference
    assert [place_of(doc, at, "passage").offset for at in (9, 10)] == [50, 60]
    assert place_of(doc, 10, "document") == ("a", 0)


@pytest.mark.parametrize("within", ["document", "passage"])
@pytest.mark.parametrize("seed", range(3))
def test_connections_equal_a_count_over_every_pair_of_mentions(within, seed):
    texts, sides = letters(25, seed), [set(), set()]
    for side, edges in enumerate(sides):
        mentions = [
            (place if within == "passage" else place[0], link)
            for place, both in texts.items()
            for link in both[side].replace("-", "")
        ]
        edges.update((p, a, b) for p, a in mentions for q, b in mentions if p == q and a < b)
    found = counts_of(as_examples(texts), network={"within": within})
    for group, fewest in (("(all)", 0), ("one or both female", 1), ("both female", 2)):
        gold, given = ({x for x in s if sum(n in "ABCD" for n in x[1:]) >= fewest} for s in sides)
        assert found[group, "connections_missed"] == (len(gold - given), len(gold))
        assert found[group, "connections_false"] == (len(given - gold), len(given))


def test_a_boundary_slip_is_right_once_and_a_name_without_a_link_is_neither():
    gold = [(0, 3, "A"), (4, 5, "B"), (6, 7, ""), (8, 9, "NIL"), (10, 11, "gone"), (12, 13, "C")]
    given = [(0, 1, "A"), (2, 3, "A"), (4, 5, "E"), (6, 7, "F"), (8, 9, "G"), (10, 11, "H")]
    example = passage(gold, [*given, (12, 13, "NIL")])
    others = [passage(named("A"), named("A"), f"x{n}") for n in range(14)]
    found = counts_of([example, *others])
    assert found["(all)", "link_recall"] == (14 + 1, 14 + 3)
    assert found["(all)", "link_precision"] == (14 + 1, 14 + 4)
    assert found["(all)", "connections_false"] == (3, 3)  # of A, E and G


def test_linking_alone_counts_not_in_the_register_beside_the_lookup():
    example = passage([(1, 2, "A"), (2, 3, "NIL"), (3, 4, "B")], [])
    keys = [f"{x.start_char}:{x.end_char}:PER" for x in example.reference.ents]
    example.predicted.user_data["links_of_gold"] = dict(zip(keys, ["A", "NIL", "C"], strict=True))
    found = counts_of([example], [passage([(1, 2, "B")], [], "seen").reference])
    assert found["(all)", "link_accuracy"] == (2, 3)
    assert found["(all)", "lookup_accuracy"] == (1, 3)  # every name is "w"


def test_sampling_weights_count():
    examples = [
        passage(named("AB"), named(given), f"l{n}", sampling_weight=weight)
        for n, (given, weight) in enumerate([("A-", 9), ("AB", 1)] * 3)
    ]
    missed, gold = counts_of(examples)["(all)", "connections_missed"]
    assert missed / gold == pytest.approx(0.9)


def test_the_audit_says_that_women_are_linked_worse(monkeypatch):
    facts = facts_of(as_examples(letters(80)), monkeypatch)
    ratios = facts.audit.ratios.set_index(["attribute", "group", "label", "criterion"])
    row = ratios.loc[SEX, "female", "(all)", "link_recall"]
    pairs = [x for both in letters(80).values() for x in zip(*both, strict=True) if x[0] in "ABCD"]
    assert row["value"] == pytest.approx(sum(a == b for a, b in pairs) / len(pairs))
    assert row["clear_gap"] == "worse"
    assert row["conclusion"] in link_sentences.group_sentences(facts)[0]
    assert link_sentences.connection_sentence(facts).startswith("In 80 held-out documents, ")
    assert f"group: {SEX}" in facts.mistakes[0]
    assert linking_section(facts).connections


def test_the_linked_names_do_not_stand_for_many_that_are_not(monkeypatch):
    examples = [passage([(0, 1, "A"), (1, 2, "E"), (2, 3, "")], named("AE"), n) for n in "abc"]
    facts = facts_of(examples, monkeypatch)
    assert not facts.scores["linking"]["rates"]
    assert SEX not in set(facts.audit.groups["attribute"])
    assert "3 of the 9 held-out names" in link_sentences.connection_sentence(facts)
    assert "was not scored" in link_sentences.statement_sentences(facts)[0]
    assert not linking_section(facts).links


@pytest.mark.parametrize("is_pool", [True, False])
def test_parts_of_documents_give_the_figure_for_passages_and_say_so(monkeypatch, is_pool):
    data = {"drawn": {"role": "test", "document": "the whole letter"}} if is_pool else {}
    train = [] if is_pool else [passage(named("A"), [], "l0", 200).reference]
    facts = facts_of(as_examples(letters(10), **data), monkeypatch, train)
    assert "In 20 held-out passages" in link_sentences.connection_sentence(facts)
    assert "own error is not known" in link_sentences.connection_cautions(facts)[0]


def test_the_sentence_says_how_many_may_be_false_where_gold_links_lack(monkeypatch):
    examples = [passage(named("AB"), named("AB"), f"l{n}") for n in range(8)]
    examples.append(passage([*named("AB"), (2, 3, "")], named("ABC"), "unlinked"))
    sentence = link_sentences.connection_sentence(facts_of(examples, monkeypatch))
    assert "and 0% " in sentence and sentence.endswith(f"{2 / 11:.0%} would be false.")
    assert "would be" not in link_sentences.connection_sentence(facts_of(examples[:8], monkeypatch))


def test_a_person_within_another_name_is_one_to_miss():
    within = {"0:1:PER": {NESTED: '[["PER", 0, "a", "C"]]'}}
    example = passage(named("AB"), named("AB"))
    example.reference.user_data["span_attributes"] = within
    assert counts_of([example])["(all)", "connections_missed"] == (2, 3)


def test_only_fields_with_a_few_values_make_groups():
    def entry(n):
        fields = {"job": f"job {n}", "faith": "ab"[n % 2], "rare": "ab"[n % 2] * (n < 12)}
        sex = {"sex": "mf"[n]} if n < 2 else {}
        return Entry(id=str(n), kind="person", name="", fields=fields | sex)

    fields = grouping_fields({str(n): entry(n) for n in range(40)})
    assert [field.name for field in fields] == ["sex", "faith"]


def stored(example):
    doc = example.predicted
    return {
        "key": text_key([doc.text]),
        "meta": doc.user_data["meta"],
        "words": len(doc),
        "sample": "",
        "found": [["PER", x.start_char, x.end_char, x.text, "", None] for x in doc.ents],
        "found_links": [[x.kb_id_, 1.0] for x in doc.ents],
    }


def women(examples, annotated, folds):
    gold = [example.reference for example in annotated]
    halves = {"half": lambda meta: meta["part"]}
    found = count_by_fields(
        corpus_file(), REGISTER, gold, folds, lambda: map(stored, examples), halves
    )
    assert share_tables(found.table)
    table = found.table[found.table["value"] == "female"].set_index("group")
    return table, link_sentences.share_sentences(found.table)[0]


def test_the_share_of_women_is_corrected_for_their_being_missed():
    texts = list(letters(500, women_missed=0.6).values())
    examples = [
        passage(*map(named, both), f"l{n}", meta={"part": "late" if n > 900 else "early"})
        for n, both in enumerate(texts)
    ]
    links = Counter("".join(gold for gold, _ in texts))
    truth = sum(links[x] for x in "ABCD") / sum(links[x] for x in "ABCDEFGHIJ")
    table, sentence = women(examples, examples[:300], [examples[:200]])
    row = table.loc["(all)"]
    assert row["raw_share"] < row["share_low"] < truth < row["share_high"] < truth + 0.12
    assert "corrected for missed and wrongly linked names" in sentence
    assert table.loc["late", "note"] == TOO_FEW
    assert table["share"].isna().tolist() == [False, False, True]

    assert women(examples[:50], examples[:50], [])[1].endswith("as annotated.")
    assert women(examples, [], [])[0]["share"].isna().all()
    unlinked = [
        passage([(0, 1, "A"), (1, 2, "")], named("A"), n, meta={"part": "early"}) for n in "abc"
    ]
    assert set(women(examples, unlinked, [unlinked])[0]["note"]) == {TOO_FEW_LINKS}
