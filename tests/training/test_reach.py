"""No limit of a model puts a label out of its reach in silence."""

import random

import pytest
import spacy
from helpers import span_example
from spacy.training import Example

from spacy_fairtrain.errors import InputError


def recogniser(golds, length, nested=False):
    task = "spancat" if nested else "ner"
    examples = [span_example(gold, [], task=task, length=length) for gold in golds]
    nlp = spacy.blank("xx", vocab=examples[0].reference.vocab)
    pipe = nlp.add_pipe("fairtrain_spans", config={"nested": nested})
    pipe.initialize(lambda: examples)
    return pipe, examples


def learnt(pipe, example):
    optimizer = pipe.create_optimizer()
    for _ in range(60):
        pipe.update([example], sgd=optimizer)
    return sorted((s.start, s.end, s.label_) for s in pipe(example.predicted).spans["sc"])


def test_a_rare_label_of_nine_tokens_is_found_among_short_names():
    spacy.util.fix_random_seed(0)
    names = [(start, start + 1, "PER") for start in range(20)]
    title = [(0, 1, "PER"), (3, 12, "WORK")]
    pipe, examples = recogniser([*[names] * 15, title], 20)
    assert learnt(pipe, examples[-1]) == title


@pytest.mark.parametrize(
    ("widths", "expected"), [([70, 80, 100], 101), ([2, 2, 3, 3, 150], 64), ([1, 2], 3)]
)
def test_the_width_follows_a_long_label_and_not_one_slip(widths, expected):
    pipe, _ = recogniser([[(0, width, "A")] for width in widths], 150)
    assert pipe.cfg["max_width"] == expected


def test_a_width_that_would_fill_the_memory_has_to_be_asked_for():
    with pytest.raises(InputError, match="max_width: 601"):
        recogniser([[(0, 600, "A")]], 600)


def test_three_labels_on_one_span_are_all_found():
    spacy.util.fix_random_seed(0)
    gold = [(0, 2, "A"), (0, 2, "B"), (0, 2, "C"), (4, 5, "A")]
    pipe, (example,) = recogniser([gold], 8, nested=True)
    assert learnt(pipe, example) == gold


def rows_with(before, words, label):
    """The span is `words`, in which each row has its own number, so that none is a copy."""
    spans = [words.replace("#", str(n)) for n in range(20)]
    return [
        {
            "text": f"{before}{span}gegend {n}",
            "spans": [[len(before), len(before) + len(span.strip()), label]],
        }
        for n, span in enumerate(spans)
    ]


def test_a_label_that_is_longer_than_a_passage_stops_training(project):
    rows = rows_with("He said ", "We # never # yield! They # may # return! " * 4, "SPEECH")
    keys = {"passage_characters": 40, "split": {"near_copies": "ignore"}}
    project.corpus("ner", rows, unit=None, groups=[], **keys).run("convert", "split")
    said = " ".join(project.error("train").split())
    assert "spans of SPEECH run over the end of a passage" in said and "passage_characters" in said


def test_a_label_that_lies_inside_tokens_stops_training(project):
    rows = rows_with("Aus der ", "Rhein", "RIVER")
    project.corpus("ner", rows, unit=None, groups=[]).run("convert", "split")
    assert "RIVER begin or end inside a token" in " ".join(project.error("train").split())


def test_masking_is_refused_where_it_would_hide_nothing(project):
    rows = [{"text": f"وصل أحمد إلى المدينة {n}", "label": "ab"[n % 2]} for n in range(20)]
    project.corpus("textcat", rows, unit=None, groups=[], training={"mask_names": True})
    project.run("convert", "split")
    assert "would hide no name" in " ".join(project.error("train").split())


@pytest.mark.parametrize("representation", ["counts", "frequent_words"])
@pytest.mark.parametrize(
    ("filler", "first", "second", "space"),
    [("天地人日月山水木", "船", "田", ""), (["और", "वह", "यह", "था", "घर"], "दिल", "दाल", " ")],
)
def test_words_tell_classes_apart_in_any_script(representation, filler, first, second, space):
    rng, nlp = random.Random(0), spacy.blank("xx")
    nlp.add_pipe("fairtrain_learner", config={"representation": representation})

    def text(word):
        return space.join([*rng.choices(filler, k=5), word, word, *rng.choices(filler, k=5)])

    examples = [
        Example.from_dict(
            nlp.make_doc(text(word)), {"cats": {"a": word == first, "b": word != first}}
        )
        for word in [first, second] * 4
    ]
    nlp.initialize(lambda: examples)
    saved = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert [saved(text(word)).cats["a"] > 0.5 for word in [first, second] * 5] == [True, False] * 5
