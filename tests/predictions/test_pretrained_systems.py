"""Hugging Face models as systems, beside the library's own pipelines. These download models."""

import json
from pathlib import Path

import pytest
from auditing import audited, scored, strict_counts, value, write
from helpers import said, sample_rows

from spacy_fairtrain import InputError

transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.slow
NER = "dslim/bert-base-NER"
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
READER = "distilbert/distilbert-base-cased-distilled-squad"


def test_entities_are_those_of_the_librarys_pipeline_and_can_be_audited_again(tmp_path):
    pipeline = transformers.pipeline("token-classification", NER, aggregation_strategy="first")
    texts = [row["text"][:300] for row in sample_rows(6)] + ["Müller met O'Neil in St. Albans."]
    rows = [
        {"text": text, "spans": [[e["start"], e["end"], e["entity_group"]] for e in pipeline(text)]}
        for text in texts
    ]
    gold = write(tmp_path / "gold.jsonl", rows)
    (system,) = scored(gold, "--task=ner", "--model", NER)
    expected = (sum(len(row["spans"]) for row in rows), 0, 0)
    assert strict_counts(system.audit) == expected > (10, 0, 0) and len(system.audit.calibration)
    system.output.write_tables(tmp_path)
    again = audited(gold, "--task=ner", "--predicted", tmp_path / "predictions.jsonl")
    assert strict_counts(again) == expected


def test_a_name_is_found_far_past_the_models_window(tmp_path):
    text = "It rained all day, and nobody came. " * 70 + "Then she went to London."
    gold = [{"text": text, "spans": [[len(text) - 7, len(text) - 1, "LOC"]]}]
    audit = audited(
        write(tmp_path / "gold.jsonl", gold),
        "--task=ner",
        "--model",
        NER,
        "--unfinished-texts=keep",
    )
    assert strict_counts(audit) == (1, 0, 0)


def test_classes_have_the_pipelines_probabilities_and_long_texts_are_read_whole(tmp_path):
    long = "It was fine. " * 100 + "It was a dreadful, hateful bore. " * 130
    texts = {"A joy to read.": "good", "Dull and badly made.": "bad", long: "bad"}
    gold = write(tmp_path / "g.jsonl", [{"text": t, "label": x} for t, x in texts.items()])
    renames = ("--rename-predicted=POSITIVE=good", "--rename-predicted=NEGATIVE=bad")
    (system,) = scored(gold, "--task=textcat", "--model", SENTIMENT, *renames)
    assert value(system.audit, "accuracy") == 1 and "1 text(s)" in said(
        system.audit, "read_in_windows"
    )
    (best,) = transformers.pipeline("text-classification", SENTIMENT)("A joy to read.")
    assert system.output.kept[0]["prediction"]["POSITIVE"] == pytest.approx(best["score"], abs=1e-5)


def test_a_revision_can_be_named_and_its_commit_is_noted(tmp_path):
    from huggingface_hub import hf_hub_download

    rows = [{"text": "A joy.", "label": "POSITIVE"}, {"text": "Dull.", "label": "NEGATIVE"}]
    gold = write(tmp_path / "gold.jsonl", rows)
    audit = audited(gold, "--task=textcat", f"--model={SENTIMENT}@main")
    commit = Path(hf_hub_download(SENTIMENT, "config.json")).parent.name
    assert value(audit, "accuracy") == 1 and commit in said(audit, "model_revision")


def test_a_reader_answers(tmp_path):
    context = "The jury found that John Smith drowned in the Thames on Monday."
    rows = f"question,context,answer\nWho drowned?,{context},John Smith\nWhen?,{context},Monday\n"
    audit = audited(write(tmp_path / "gold.csv", rows), "--task=qa", "--model", READER)
    assert value(audit, "exact_match") == 1


def test_a_translation_is_not_ended_at_the_librarys_limit(tmp_path):
    source = (
        "The old house at the end of the street was sold last year to a family from Berlin, who "
        "have three children, two dogs and a very large collection of books."
    )
    rows = [{"source": source, "reference": "Bücher"}, {"source": "Thank you.", "reference": "x"}]
    (system,) = scored(
        write(tmp_path / "gold.jsonl", rows),
        *("--task=generation", "--model=google-t5/t5-small"),
        "--prompt=translate English to German: ",
    )
    long, short = (row["prediction"] for row in system.output.kept)
    assert "Bücher" in long and long.endswith(".") and "dank" in short.lower()


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("ner", "not trained for this task"),
        ("regression", "gives classes"),
        ("generation", "cannot be loaded"),
        ("textcat", "never match"),
    ],
)
def test_a_model_for_another_task_is_refused(tmp_path, task, message):
    rows = [{"text": "Ada", "spans": [[0, 3, "PER"]], "label": n, "reference": "a"} for n in (1, 2)]
    with pytest.raises(InputError, match=message):
        audited(write(tmp_path / "gold.jsonl", rows), "--task", task, "--model", SENTIMENT)


def test_a_folder_holds_a_tagger_which_is_given_the_golds_words(tmp_path, tiny_encoder):
    labels = {0: "NOUN", 1: "VERB"}
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        tiny_encoder, id2label=labels
    )
    model.classifier.bias.data[0] = 100
    model.save_pretrained(tmp_path / "model")
    transformers.AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(tmp_path / "model")
    gold = write(tmp_path / "gold.conll", "don't VERB\nO'Neil NOUN\nletters NOUN\n" * 50)
    (system,) = scored(gold, "--task=tagger", "--model", tmp_path / "model")
    assert value(system.audit, "accuracy") == pytest.approx(2 / 3)
    system.output.write_tables(tmp_path)
    assert len(json.loads((tmp_path / "predictions.jsonl").read_bytes())["tags"]) == 150
    with pytest.raises(InputError, match="it is a BertModel"):
        audited(gold, "--task=tagger", "--model", tiny_encoder)
