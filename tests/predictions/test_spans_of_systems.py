"""Entities and tags from files of any shape, against gold with other tokens and other cuts."""

import random
import string

import pytest
from auditing import audited, notes, scored, strict_counts, value, write
from helpers import said
from hypothesis import given
from hypothesis import strategies as st
from nervaluate import Evaluator

from spacy_fairtrain import InputError
from spacy_fairtrain.copies.character_alignment import counterparts
from spacy_fairtrain.storage.files import read_csv

HEADER = "TOKEN\tNE-COARSE-LIT\tNE-FINE-LIT\tMISC"
TAGS = ["B-loc", "I-loc", "B-pers", "I-pers"]


def invented(seed=0):
    """Documents of (word, gold tag, predicted tag). Some are longer than one passage."""
    rng = random.Random(seed)
    documents = []
    for length in (30, 400, 25, 60, 40, 35):
        rows = []
        for _ in range(length):
            word = "".join(rng.choices(string.ascii_letters, k=rng.randint(1, 8)))
            gold = rng.choice(TAGS) if rng.random() < 0.4 else "O"
            guess = rng.choice([*TAGS, "O"]) if rng.random() < 0.25 else gold
            rows.append((rng.choice([word] * 8 + ["."]), gold, guess))
            rows += [('"', "O", "O")] * (rng.random() < 0.1)
        documents.append(rows)
    return documents


def hipe(documents, column, *, ids=True):
    lines = [HEADER]
    for number, rows in documents:
        lines += ["", f"# hipe2022:document_id = doc{number}"] * ids
        misc = {".": "EndOfSentence", '"': "NoSpaceAfter"}
        lines += [f"{r[0]}\t{r[column]}\t{r[column]}\t{misc.get(r[0], '_')}" for r in rows]
    return "\n".join(lines)


def by_nervaluate(documents, missing=()):
    true = [[row[1] for row in rows] for rows in documents]
    guess = [
        ["O" if number in missing else row[2] for row in rows]
        for number, rows in enumerate(documents)
    ]
    result = Evaluator(true, guess, ["loc", "pers"], loader="list").evaluate()["overall"]["strict"]
    return result.correct, result.actual - result.correct, result.possible - result.correct


def conll(documents, change=lambda word: word):
    blocks = ("\n".join(f"{change(w)} {tag}" for w, _, tag in rows) for _, rows in documents)
    return "\n\n".join(blocks)


SHAPES = {
    "same.tsv": lambda docs: hipe(docs, 2),
    "reversed.tsv": lambda docs: hipe(docs[::-1], 2),
    "without comments.tsv": lambda docs: hipe(docs, 2, ids=False),
    "one document.conll": conll,
    "lower case, other quotes.conll": lambda docs: conll(
        docs, lambda word: word.lower().replace('"', "``")
    ),
    "words.jsonl": lambda docs: [
        {"tokens": [row[0] for row in rows], "ner_tags": [row[2].upper() for row in rows]}
        for _, rows in docs[::-1]
    ],
}


@pytest.mark.parametrize("missing", [pytest.param((), marks=pytest.mark.slow), (2,)])
@pytest.mark.parametrize("name", SHAPES)
def test_strict_counts_equal_those_of_nervaluate(tmp_path, name, missing):
    documents = invented()
    gold = write(tmp_path / "gold.tsv", hipe(enumerate(documents), 1))
    given = [pair for pair in enumerate(documents) if pair[0] not in missing]
    audit = audited(gold, "--task=ner", "--predicted", write(tmp_path / name, SHAPES[name](given)))
    assert strict_counts(audit) == by_nervaluate(documents, missing)
    assert ("('doc2'): there is no prediction" in notes(audit)) == bool(missing)


def test_predictions_for_documents_that_the_gold_lacks_are_named_and_not_scored(tmp_path):
    documents = invented()
    kept = [documents[n] for n in (0, 3, 5)]
    gold = write(tmp_path / "gold.tsv", hipe(zip((0, 3, 5), kept, strict=True), 1))
    for ids, words in ((True, "3 document(s) ('doc1'"), (False, "that the gold lacks")):
        predicted = write(tmp_path / "all.tsv", hipe(enumerate(documents), 2, ids=ids))
        audit = audited(gold, "--task=ner", "--predicted", predicted)
        assert strict_counts(audit) == by_nervaluate(kept) and words in notes(audit)


def test_both_files_are_read_in_the_layer_that_is_named(tmp_path):
    gold = write(tmp_path / "gold.tsv", f"{HEADER}\nRome\tB-loc\tB-loc.town\t_")
    predicted = write(tmp_path / "mine.tsv", f"{HEADER}\nRome\tO\tB-loc.town\t_")
    audit = audited(gold, "--task=ner", "--predicted", predicted, "--layer", "NE-FINE-LIT")
    assert strict_counts(audit) == (1, 0, 0) and said(audit, "equals_the_gold")
    both = write(tmp_path / "both.conll", "To O O\nRome B-LOC B-LOC\nand O B-LOC\nBath B-LOC O")
    audit = audited(both, "--task=ner", "--layer=2", "--predicted", both, "--predicted-field=3")
    assert strict_counts(audit) == (1, 1, 1)


TEXT = "Ada left New York for York. Yorkshire liked Ada, and Málaga did too."
SPANS = [[0, 3, "PER"], [9, 17, "LOC"], [22, 26, "LOC"], [44, 47, "PER"], [53, 59, "LOC"]]
GOLD = [
    {"id": "a", "text": TEXT, "spans": SPANS},
    {"id": "b", "text": "Nobody came to Bath.", "spans": [[15, 19, "LOC"]]},
]
NAMES = [("York", "LOC"), ("Ada", "PER"), ("New  York", "LOC"), ("malaga", "LOC"), ("Paris", "LOC")]
BY_LABEL = {label: [name for name, own in NAMES if own == label] for label in ("PER", "LOC")}
STRINGS = {
    "objects.jsonl": [{"id": "a", "entities": [{"text": n, "label": x} for n, x in NAMES]}],
    "by text.jsonl": [{"text": TEXT, "ents": [{"entity": n, "type": x} for n, x in NAMES]}],
    "pairs.json": {"a": NAMES},
    "by label.jsonl": [{"id": "a", "entities": BY_LABEL}],
    "labels as keys.jsonl": [{"id": "a", **BY_LABEL}],
    "replies.jsonl": [
        {"id": "a", "response": f"Here you are:\n```json\n{BY_LABEL}\n```".replace("'", '"')},
        {"id": "b", "response": "Sorry, I cannot help."},
    ],
    "row for each.csv": "document;Mention;Type\n" + "".join(f"a;{n};{x}\n" for n, x in NAMES),
    "pandas.csv": f'id,entities\na,"{NAMES}"\n',
}


@pytest.mark.parametrize("name", STRINGS)
def test_strings_are_located_and_an_invented_one_is_a_listed_false_hit(tmp_path, name):
    gold, predicted = write(tmp_path / "gold.jsonl", GOLD), write(tmp_path / name, STRINGS[name])
    (system,) = scored(gold, "--task=ner", "--predicted", predicted)
    assert strict_counts(system.audit) == (5, 1, 1)
    assert "('LOC Paris'): the text does not have these words" in notes(system.audit)
    system.write_tables(tmp_path)
    errors = {row["kind"]: row for row in read_csv(tmp_path / "errors.csv")}
    assert errors["not_in_text"]["predicted_text"] == "Paris"


def test_strings_can_be_marked_once_for_each_listing(tmp_path):
    gold = write(tmp_path / "gold.jsonl", GOLD[:1])
    for times, counts in ((1, (1, 0, 4)), (2, (2, 0, 3)), (3, (2, 1, 3))):
        predicted = write(tmp_path / "llm.json", {"a": [["Ada", "PER"]] * times})
        audit = audited(gold, "--task=ner", "--predicted", predicted, "--strings=once")
        assert strict_counts(audit) == counts


def test_offsets_that_miss_their_words_move_to_the_nearest_occurrence(tmp_path):
    spans = [{"text": "Ada", "label": "PER", "start": 41, "end": 44}]
    predicted = write(tmp_path / "llm.jsonl", [{"id": "a", "spans": spans}])
    (system,) = scored(write(tmp_path / "g.jsonl", GOLD), "--task=ner", "--predicted", predicted)
    system.write_tables(tmp_path)
    missed = [row["gold_start"] for row in read_csv(tmp_path / "errors.csv")]
    assert strict_counts(system.audit) == (1, 0, 5) and "0" in missed and "44" not in missed


def test_a_span_inside_a_word_is_wrong_and_many_such_bring_a_warning(tmp_path):
    predicted = write(tmp_path / "p.json", {"a": [[0, 2, "PER"], [9, 17, "LOC"]], "b": []})
    audit = audited(write(tmp_path / "g.jsonl", GOLD), "--task=ner", "--predicted", predicted)
    assert strict_counts(audit) == (1, 1, 5) and "50%" in said(audit, "offsets_cut_words")


def test_labels_are_mapped_on_both_sides(tmp_path):
    gold = write(tmp_path / "gold.jsonl", GOLD)
    spans = {"a": [[0, 3, "PERSON"], [9, 17, "GPE"], [28, 37, "NORP"]], "b": [[15, 19, "GPE"]]}
    command = (gold, "--task=ner", "--predicted", write(tmp_path / "p.json", spans))
    with pytest.raises(InputError, match=r"never match. --rename-predicted"):
        audited(*command)
    renames = ("--rename-predicted", "GPE=LOC", "--rename", "PER=PERSON")
    assert strict_counts(audited(*command, *renames)) == (3, 1, 3)
    assert strict_counts(audited(*command, *renames, "--rename-predicted=NORP=")) == (3, 0, 3)
    assert strict_counts(audited(*command, *renames, "--labels=LOC")) == (2, 0, 2)


def test_overlapping_spans_all_count_for_spancat(tmp_path):
    gold = write(tmp_path / "g.jsonl", [{"id": "a", "text": TEXT, "spans": [[13, 17, "LOC"]]}])
    predicted = write(tmp_path / "p.json", {"a": [[9, 17, "LOC"], [13, 17, "LOC"]]})
    assert strict_counts(audited(gold, "--task=spancat", "--predicted", predicted)) == (1, 1, 0)
    assert "spancat keeps both" in notes(audited(gold, "--task=ner", "--predicted", predicted))


def test_a_word_that_the_system_divides_otherwise_has_no_right_tag(tmp_path):
    gold = write(tmp_path / "gold.conll", "I PRON\ncannot AUX\ngo VERB\nhome NOUN\n")
    predicted = write(tmp_path / "p.conll", "I PRON\ncan AUX\nnot PART\ngo VERB\nhome ADV\n")
    audit = audited(gold, "--task=tagger", "--predicted", predicted)
    assert value(audit, "accuracy") == 0.5 and "1 gold word(s)" in said(audit, "words_without_tag")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.jsonl", [{"id": "x", "spans": []}], "share no document.*'a', 'b'.*'x'"),
        ("p.conll", "Quite O\nanother O\nstory B-LOC\n", "share no document"),
        ("p.jsonl", [{"id": "a", "spans": []}] * 2, "line 2: There are two predictions for 'a'"),
        ("p.jsonl", [{"spans": []}] * 3, "3 lines or rows here, and 2 in the gold"),
        ("p.jsonl", [{"id": "b", "spans": [[15, 99, "LOC"]]}], "does not lie within the 20"),
        ("p.jsonl", [{"id": "b", "spans": ["Bath"]}], "line 1: Bath is no entity"),
        ("p.jsonl", [{"id": "b", "found": "Bath"}], "keys are 'id', 'found'.*--predicted-field"),
        ("p.txt", TEXT, "plain text, with no annotations"),
        ("p.jsonl", "", "There are no predictions"),
    ],
)
def test_bad_predictions_are_named(tmp_path, name, content, message):
    gold = write(tmp_path / "gold.jsonl", GOLD)
    with pytest.raises(InputError, match=message):
        audited(gold, "--task=ner", "--predicted", write(tmp_path / name, content))


@given(st.randoms(use_true_random=True))
def test_letters_find_their_counterparts_past_slips_and_missing_stretches(rng):
    target = "".join(rng.choices(string.ascii_lowercase, k=3000))
    gap = rng.randrange(200, 2000)
    kept = [n for n in range(3000) if not gap <= n < gap + 700 and rng.random() > 0.01]
    found = counterparts("".join(target[n] for n in kept), target)
    assert (found.starts == kept).mean() > 0.95
