"""Reading and scoring questions, with no model."""

import json
import random
from statistics import harmonic_mean

import numpy as np
import pytest
from helpers import VOCAB, one, said, write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from invented import WHERE, WHO, documented_table, inquests, write_table
from spacy.tokens import Doc
from spacy.training import Example

from spacy_fairtrain import InputError, api, audit_examples, read_corpus
from spacy_fairtrain.annotate.answers import AnswerCounting, questions_to_ask
from spacy_fairtrain.components.qa import best_margin
from spacy_fairtrain.config.corpus_file import CorpusFile, validated
from spacy_fairtrain.corpus.shared_texts import text_key
from spacy_fairtrain.schema import answers_of, questions_of
from spacy_fairtrain.tasks import get_task
from spacy_fairtrain.tasks.annotations import Annotation
from spacy_fairtrain.tasks.questions import match
from spacy_fairtrain.training.augmentation import apply_changes, ocr_damage
from spacy_fairtrain.training.recipe import model_settings

QA = get_task("qa")
TEXT = "Anne said that Ann Cole’s son lay in the Park, and Ann knew it."
HEADER = ["context", "question", "answer"]


def read(docs):
    for doc in docs:
        assert all(doc.text[a["start"] : a["end"]] == a["text"] for a in answers_of(doc))
    return [
        (*questions_of(doc), [(a["text"], a["start"]) for a in answers_of(doc)]) for doc in docs
    ]


def example(right, answer, question=WHO, **meta):
    """`answer` None is a missing prediction."""
    docs = [Doc(VOCAB, ["text"], user_data={"questions": [question]}) for _ in range(2)]
    if answer is not None:
        QA.set_gold(docs[0], [Annotation("answer", quote=answer)], ())
    QA.set_gold(docs[1], [Annotation("answer", quote=each) for each in right], ())
    docs[1].user_data["meta"] = meta
    return Example(*docs)


@pytest.mark.parametrize(
    ("answer", "right", "exact", "f1"),
    [
        ("The  PARK.", ["park"], True, 1),
        ("Ann Cole", ["John", "Mrs Ann Cole"], False, 0.8),
        ("very very cold", ["very cold"], False, 0.8),
        ("„Köln“", ["Ko\u0308ln"], True, 1),
        ("北京大学", ["北京。"], False, 2 / 3),
        ("1990年", ["1990 年"], True, 1),
        ("กรุง", ["กรุงเทพ"], False, 8 / 11),
        ("", [""], True, 1),
        ("", ["A"], False, 0),
        ("the", [""], False, 0),
    ],
)
def test_answers_are_scored_by_their_words(answer, right, exact, f1):
    assert match(answer, right) == (exact, pytest.approx(f1))


@given(*[st.lists(st.sampled_from(["x", "y", "z", "the", "An", "X,", "."]), max_size=6)] * 2)
def test_f1_is_the_harmonic_mean_of_precision_and_recall(first, second):
    given, right = ([w[0].lower() for w in words if w[0] in "xXyz"] for words in (first, second))
    if given and right:
        shared = sum(min(given.count(word), right.count(word)) for word in "xyz")
        f1 = harmonic_mean([shared / len(given), shared / len(right)])
        assert match(" ".join(first), [" ".join(second)]) == (given == right, pytest.approx(f1))


def test_the_audit_has_the_means_over_questions_and_a_missing_answer_is_wrong():
    examples = [
        example(["Ann Cole"], "Ann Cole", sex="f"),
        example(["Ann Cole"], "Ann", sex="f"),
        example([], "", sex="m"),
        example([], None, sex="m"),
        example([], "John", sex="m"),
    ]
    audit = audit_examples(examples, task="qa", groups=["sex"])
    f1 = one(audit.overall, label="(all)", metric="f1")
    assert (f1.numerator, f1.denominator) == (pytest.approx(8 / 3), pytest.approx(5))
    assert one(audit.overall, label="(all)", metric="exact_match").value == 2 / 5
    assert one(audit.overall, label="no answer", metric="f1").value == pytest.approx(1 / 3)
    assert one(audit.rates, group="f", label="(all)", metric="f1").value == pytest.approx(5 / 6)
    assert "1 question(s)" in said(audit, "questions_without_prediction")
    kinds = [mistake["kind"] for each in examples for mistake in QA.mistakes(each)]
    assert kinds == ["wrong_boundary", "untagged", "false_hit"]


def test_every_format_gives_the_same_questions(tmp_path):
    expected = [(WHO, [("Ann Cole", 15), ("Ann", 15)]), ("When?", [("", -1)])]
    answers = [{"text": text, "answer_start": 15} for text in ("Ann Cole", "Ann")]
    qas = [
        {"id": "a", "question": WHO, "answers": answers},
        {"id": "b", "question": "When?", "is_impossible": True, "plausible_answers": answers},
    ]
    squad = {"data": [{"title": "T", "paragraphs": [{"context": TEXT, "qas": qas}]}]}
    (tmp_path / "one line.json").write_text(json.dumps(squad))
    (tmp_path / "indented.json").write_text(json.dumps(squad, indent=1))
    rows = [[TEXT, WHO, "Ann Cole"], [TEXT, "When?", "-"], [TEXT, WHO, "Ann"]]
    write_table(tmp_path / "rows.csv", [HEADER, *rows], delimiter=";")
    columns = [{"text": ["Ann Cole", "Ann"], "answer_start": [15, 15]}, {"text": []}]
    lines = zip((WHO, "When?"), columns, strict=True)
    lines = [{"context": TEXT, "question": q, "answers": a} for q, a in lines]
    write_jsonl(tmp_path / "lines.jsonl", lines)
    for path in tmp_path.iterdir():
        docs = read_corpus(path, "qa")
        assert read(docs) == expected, path.name
        assert {"question", "answer_length"} == docs[1].user_data["meta"].keys() - {"id", "title"}
    assert [d.text for d in read_corpus(tmp_path / "indented.json", "qa", annotated=False)] == [
        TEXT
    ]


def test_a_column_for_each_question(tmp_path):
    rows = [*documented_table("questions.md"), ["Not read yet.", 1, "male", "", ""]]
    rows.append(["Mary died.", 2, "female", "Mary", ""])
    path = write_table(tmp_path / "wide.csv", rows)
    with pytest.raises(InputError, match="its answer is empty.*`empty_texts: leave_out`"):
        api.convert(path, task="qa")
    corpus = api.convert(path, task="qa", empty_texts="keep")
    found = [(question, answers[0][0]) for question, answers in read(corpus.docs)]
    assert found[2:4] == [(WHO, ""), (WHERE, "the Thames")]
    assert found[8:] == [(WHO, "Mary"), (WHERE, "")]
    assert len(api.convert(path, task="qa", empty_texts="leave_out").docs) == 7


def test_a_retyped_or_misplaced_answer_is_repaired_on_record(tmp_path):
    answers = [{"text": "ann  cole's", "answer_start": None}, {"text": "Ann", "answer_start": 49}]
    rows = [{"context": TEXT, "question": f"{n}?", "answers": [a]} for n, a in enumerate(answers)]
    corpus = api.convert(write_jsonl(tmp_path / "a.jsonl", rows), task="qa")
    assert read(corpus.docs) == [("0?", [("Ann Cole’s", 15)]), ("1?", [("Ann", 51)])]
    assert corpus.ledger["action"].tolist() == ["repaired", "repaired"]


def test_annotators_answers_all_count_unless_most_found_none(tmp_path):
    given = {WHO: ["Ann Cole", "Ann", "-"], WHERE: ["the Park", "-", "-"]}
    rows = [[TEXT, q, answer, n] for q in given for n, answer in enumerate(given[q])]
    corpus = api.convert(
        write_table(tmp_path / "a.csv", [[*HEADER, "annotator"], *rows]), task="qa"
    )
    assert read(corpus.docs) == [(WHO, [("Ann Cole", 15), ("Ann", 15)]), (WHERE, [("", -1)])]
    assert corpus._conversion.summary["agreement"]["value"] == pytest.approx((2 / 3 + 1) / 6)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "context,question,answer\nAnn died.,Who?,Bob\n", "line 2: The answer 'Bob' to"),
        ("a.csv", "text,Who?\nAnn died.,Bob\nJo died.,Al\n", "2 such faults"),
        ("a.csv", "context,question,answer\nAnn died.,,Ann\n", "The question is empty"),
        ("a.csv", "context,answer\nAnn died.,Ann\n", "No column is called 'question'"),
        ("a.csv", "context,question\nAnn died.,Who?\n", "No column is called 'answer'"),
        ("a.csv", "context,question,answer\nAnn died.,Why?,-\n", "No answers were found"),
        ("a.jsonl", '{"context": "Ann died.", "question": "Who?"}', "has no 'answer'"),
        ("a.json", '{"data": [{"paragraphs": [{"qas": []}]}]}', "has no 'context'"),
        (
            "a.json",
            '{"data": [{"paragraphs": [{"context": "a", "qas": 1}]}]}',
            "should hold a list",
        ),
        ("a.txt", "Ann died.", "holds no questions"),
    ],
)
def test_bad_files_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_corpus(tmp_path / name, "qa")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"task": "ner", "question": "q"}, "is for the task qa"),
        ({"task": "ner", "annotate": {"questions": WHO}}, "is for qa"),
        ({"pool": "texts"}, "A `pool` is for"),
        ({"text": ["a", "b"]}, "Pairs of texts get classes"),
        ({"probe": {"names": "names.csv"}}, "use `ocr`"),
        ({"training": {"model": "cnn"}}, "Choose from: reader, tuned_reader"),
        ({"training": {"epochs": 3}}, "no effect on the model `reader`"),
    ],
)
def test_settings_that_cannot_apply_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        model_settings(validated(CorpusFile, {"source": "a", "task": "qa"} | keys), "default")


def test_the_questions_on_one_text_are_one_unit(tmp_path):
    header = documented_table("questions.md")[0]
    sets = api.split(
        api.convert(
            write_table(tmp_path / "a.csv", [header, *inquests(30)]), task="qa", unit="none"
        )
    )
    docs = [*sets.train, *sets.dev, *sets.test]
    assert len(docs) == 60 == 2 * len({(doc.text, doc.user_data["unit"]) for doc in docs})
    assert not {doc.text for doc in sets.train} & {doc.text for doc in (*sets.dev, *sets.test)}
    assert sets._corpus._conversion.summary["words"] == sum(map(len, docs)) / 2
    assert questions_to_ask([], docs) == (WHO, WHERE)
    assert questions_to_ask(["who was the  deceased?", "Why?"], docs) == (WHO, "Why?")
    with pytest.raises(InputError, match="listed twice"):
        questions_to_ask([WHO, WHO.lower()], docs)


def test_an_answer_stays_on_its_words_when_the_text_is_damaged(tmp_path):
    rows = [HEADER, ["mm mm, Emma Lamm; mm", WHO, "Emma Lamm"]]
    (doc,) = read_corpus(write_table(tmp_path / "a.csv", rows), "qa")
    damaged = apply_changes(doc, [ocr_damage(1)], random.Random(0))
    assert read([damaged])[0][1][0][0] == damaged[3:5].text != "Emma Lamm"
    assert read([doc]) == [(WHO, [("Emma Lamm", 7)])]


@given(
    st.lists(
        st.tuples(st.integers(-20, 20), st.sampled_from([-1, 0, 0.5, 1])),
        min_size=1,
        unique_by=lambda pair: pair[0],
    )
)
def test_no_margin_is_better_than_the_chosen_one(cases):
    margins, gains = np.array(cases).T
    best = max(gains[margins >= margin].sum() for margin in range(-21, 22))
    assert gains[margins >= best_margin(margins, gains)].sum() == best


def test_a_count_is_corrected_only_by_its_own_questions_errors():
    held_out = [example(["Ann"], "Ann" if n % 2 else "") for n in range(40)]
    for number, each in enumerate(held_out):
        each.reference.user_data |= {"id": str(number), "unit": str(number)}
    counting = AnswerCounting(QA, [], [each.reference for each in held_out], [held_out])
    answered, unanswered = [0, 3, "Ann", "", 1], [None, None, "", "", 1]
    documents = [
        {"found": [[WHO, *(answered if n < 30 else unanswered)], [WHERE, *unanswered]]}
        | {"key": text_key([str(n)]), "meta": {}, "words": 5, "sample": ""}
        for n in range(100)
    ]
    found = counting.estimates(documents)
    counts, notes = found.counts, found.notes
    assert one(counts, label=WHO)[["raw", "corrected"]].tolist() == [30, pytest.approx(100)]
    assert one(counts, label=WHERE).raw == 0 and np.isnan(one(counts, label=WHERE).corrected)
    assert [note.code for note in notes[1:4]] == [
        "question_scored",
        "questions_not_tested",
        "no_answer_not_tested",
    ]
