"""The starting model gives what its members find, in the user's labels and with their edges."""

import re

import numpy as np
import pytest
import spacy
from safetensors.numpy import load, save
from starting import recogniser
from tiny_hub import WIDTH, encoder_files, write_files

from spacy_fairtrain.config.corpus_file import CorpusFile, validated
from spacy_fairtrain.corpus.records import Annotation, Record
from spacy_fairtrain.errors import InputError
from spacy_fairtrain.predictors.boundaries import Boundaries
from spacy_fairtrain.predictors.hugging_face import HuggingFace
from spacy_fairtrain.predictors.label_matching import by_name
from spacy_fairtrain.predictors.start import starting_model
from spacy_fairtrain.predictors.suggestions import marking_actions, worth_suggesting
from spacy_fairtrain.predictors.token_classifier import token_classifier
from spacy_fairtrain.tasks import get_task

NLP = spacy.blank("en")
KNOWN = {"Day": "PER", "Walden": "PER", "Herr Walden": "PER", "Bath": "LOC", "Murray": "LOC"}
KNOWN |= {"Irish": "MISC"}
TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return recogniser(tmp_path_factory.mktemp("recogniser"), KNOWN)


def gold(*marked):
    """Make Docs of texts such as "to [Bath|GPE]"."""
    docs = []
    for each in marked:
        text, spans = "", []
        for plain, name, label in re.findall(r"([^\[]*)(?:\[(.*?)\|(\w+)\])?", each):
            text += plain + name
            spans += [(len(text) - len(name), len(text), label)] if name else []
        docs.append(doc := NLP(text))
        doc.set_ents([doc.char_span(*span) for span in spans])
    return docs


def start_of(entries, labels=("persName", "placeName"), docs=(), cache=None, **keys):
    corpus = validated(
        CorpusFile, {"pool": "x", "task": "ner", "lang": "en", "start": entries} | keys
    )
    return starting_model(corpus, labels, gold=docs, cache=cache)


def found(start, text):
    (prediction,) = start.predict([Record("", text, "")])
    return [(text[each.start : each.end], each.label) for each in prediction.annotations]


def gazetteer(tmp_path, *rows):
    (tmp_path / "names.csv").write_text("\n".join(["name,label", *rows]), "utf-8")
    return str(tmp_path / "names.csv")


@pytest.mark.parametrize(
    ("label", "labels", "meant"),
    [
        *(("PER", ["x", name], name) for name in ("pers", "persName", "Person")),
        ("LOC", ["GPE", "LOC"], "LOC"),
        ("GPE", ["Person", "Place"], "Place"),
        ("WORK_OF_ART", ["work"], "work"),
        ("MISC", ["Person", "Place"], None),
    ],
)
def test_labels_are_matched_by_name(label, labels, meant):
    assert by_name(label, labels) == meant


def test_with_no_gold_it_renames_takes_in_titles_and_reads_capitals(model):
    text = "An Irish lady met Mrs. Day\nat BATH, and the general Walden."
    assert found(start_of(model), text) == [
        ("Mrs. Day", "persName"),
        ("BATH", "placeName"),
        ("Walden", "persName"),
    ]


def test_the_gold_overrules_a_name_and_the_corpus_file_overrules_the_gold(model):
    docs = gold(*["to [Bath|GPE] and an [Irish|folk] inn"] * 3)
    start = start_of(model, ["LOC"], docs)
    assert found(start, "Irish Bath") == [("Irish", "folk"), ("Bath", "GPE")]
    start = start_of(model, ["LOC"], docs, start_labels={"loc": "LOC", "MISC": None})
    assert start.label_maps == [{"LOC": "LOC"}]


def test_it_learns_where_the_user_puts_a_names_edges(model):
    docs = gold(*["Mrs [Day's|persName] letter to Herr [Walden|persName] came"] * 3)
    text = "Sir Walden's book for Herr Walden"
    assert [x for x, _ in found(start_of(model), text)] == ["Sir Walden", "Herr Walden"]
    assert [x for x, _ in found(start_of(model, docs=docs), text)] == ["Walden's", "Walden"]


def test_what_the_gold_shows_to_be_mostly_wrong_is_not_given(model):
    docs = gold(*["a Bath chair for [Day|persName]"] * 8)
    assert found(start_of(model, docs=docs), "Day in Bath") == [("Day", "persName")]


def test_a_gazetteer_joins_a_name_from_its_parts(tmp_path):
    names = gazetteer(tmp_path, '"Murray, A.",pers', '"Day, John, 1748-1789",pers', "Bath,place")
    text = "Then John Murray met Mr. T. Day, John Day and Murray at Bath"
    assert [name for name, _ in found(start_of(names), text)] == [
        *("John Murray", "Mr. T. Day", "John Day", "Murray", "Bath")
    ]


def test_beside_a_model_a_gazetteer_is_evidence(model, tmp_path):
    names = gazetteer(tmp_path, "Murray,pers", "Thomas Day,pers", "Hope,pers", "Deep Dene,place")
    start, text = (
        start_of(model, rounds={"names": names}),
        "Hope that Thomas Day, Walden and Murray see Deep Dene",
    )
    assert found(start, text) == [
        *(("Thomas Day", "persName"), ("Walden", "persName")),
        *(("Murray", "persName"), ("Deep Dene", "placeName")),
    ]
    both, alone, *_ = next(start.predict([Record("", text, "")])).annotations
    assert both.score > alone.score


def test_a_text_is_read_once_until_the_model_changes(tmp_path):
    model = recogniser(tmp_path / "model", KNOWN)
    first, again = (start_of(model, cache=tmp_path / "cache") for _ in range(2))
    again.members[0].load = None
    assert found(first, "to Bath") == found(again, "to Bath") == [("Bath", "placeName")]
    recogniser(tmp_path / "model", {"Bath": "PER"})
    assert found(start_of(model, cache=tmp_path / "cache"), "to Bath") == [("Bath", "persName")]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"entries": "zz_core_news_md"}, "(?s)spacy download zz_core_news_md.*`start: none`"),
        ({"entries": "absent.csv"}, "(?s)absent.csv.*`start: none`"),
        ({"entries": ["none", "x"]}, "either `none` or"),
        ({"start_labels": {"LOK": "placeName"}}, "Did you mean 'LOC'"),
        ({"start_labels": {"LOC": "placeNam"}}, "Did you mean 'placeName'"),
        ({"entries": "none", "start_labels": {"LOC": "x"}}, "there is none"),
        ({"task": "textcat"}, "finds spans"),
    ],
)
def test_what_cannot_be_applied_is_refused(model, keys, message):
    with pytest.raises(InputError, match=message):
        start_of(**{"entries": model} | keys)


def test_none_is_no_starting_model():
    assert start_of("None") is None


def classifier(folder, matrix, bias, **config):
    config = {
        "architectures": ["BertForTokenClassification"],
        "id2label": dict(enumerate(TAGS)),
    } | config
    files = encoder_files(**config)
    weights = {f"bert.{name}": array for name, array in load(files["model.safetensors"]).items()}
    head = {"classifier.weight": matrix, "classifier.bias": np.array(bias)}
    weights |= {name: array.astype("float32") for name, array in head.items()}
    return write_files(folder, files | {"model.safetensors": save(weights, {"format": "pt"})})


def test_a_token_classifier_tags_every_word_of_a_text_beyond_its_window(tmp_path):
    folder = classifier(tmp_path, np.zeros((len(TAGS), WIDTH)), [0, 0, 0, 9, 0])
    assert found(start_of(folder), "Bath " * 99) == [("Bath", "placeName")] * 99
    assert found(start_of(folder), "") == found(start_of(folder), " \n") == []


def test_an_encoder_that_finds_no_names_is_refused(tmp_path):
    with pytest.raises(InputError, match="(?s)not trained to find names.*--start none"):
        start_of(write_files(tmp_path, encoder_files()))


@pytest.mark.slow
def test_without_torch_a_real_recogniser_finds_what_transformers_does():
    pytest.importorskip("transformers")
    text = (
        "Maria Edgeworth wrote from Edgeworthstown to John Murray in London, of the Royal Society."
    )
    ours, theirs = (
        [
            [span.key for span in each.annotations]
            for each in kind("dslim/bert-base-NER", get_task("ner")).predict([Record("", text, "")])
        ]
        for kind in (token_classifier, HuggingFace)
    )
    assert ours == theirs and len(ours[0]) == 5


def test_a_suggestion_pays_from_one_chance_in_three():
    right = Annotation("PER", 0, 3)
    assert marking_actions([], [right]) == 2 and marking_actions([right], [right]) == 0
    assert marking_actions([Annotation("LOC", 0, 3)], [right]) == 1
    assert marking_actions([Annotation("PER", 0, 2)], [right]) == 3
    spans = [Annotation("PER", 0, 3, score=score) for score in (0.3, 0.35, None)]
    assert worth_suggesting(spans) == spans[1:]


@pytest.mark.parametrize(
    ("found", "name"), [("Madame d", "Madame d'Arblay"), (". Scott", "Scott"), ("Ed", "Ed")]
)
def test_a_name_begins_with_a_word_and_does_not_end_at_an_elision(found, name):
    text = "Ed's friend Madame d'Arblay met W. Scott"
    span = Annotation("PER", text.index(found), text.index(found) + len(found))
    moved = Boundaries(["PER"], ()).moved(text, span)
    assert text[moved.start : moved.end] == name
