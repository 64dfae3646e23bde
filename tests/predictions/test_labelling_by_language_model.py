import html
from pathlib import Path

import pytest
from auditing import audited, notes, scored, strict_counts, value, write
from helpers import one
from mock_language_model import completion, entities, serving

from spacy_fairtrain import corrected_counts, read_corpus
from spacy_fairtrain.cli import main
from spacy_fairtrain.errors import InputError
from spacy_fairtrain.predictions.frames import read_frame
from spacy_fairtrain.schema import is_unchecked
from spacy_fairtrain.storage.files import read_csv, write_csv
from spacy_fairtrain.storage.sources import single_file

REFUSAL = completion(None, refusal="No.")
LETTERS = [
    {"id": n, "text": f"Ada left {town} on day {n}.", "entities": [[0, 3, "PER"], [9, 13, "Place"]]}
    for n, town in enumerate(["Bath", "York", "Hull", "Rome"] * 3)
]
NAMES = "label,description,spellings\nPER,A <named> person,\nLOC,A town,Place\n"
TOPICS = "label,description,spellings\nrelief,Asks for money,alms\nrates,On the tax,tithe\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("gold.jsonl"), LETTERS)
    write(Path("names.csv"), NAMES)
    write(Path("topics.csv"), TOPICS)
    rows = [
        [f"On {('alms', 'rates')[n % 2]} {n}.", ("alms", "rates")[n % 2], "yes"] for n in range(40)
    ]
    write_csv(Path("texts.csv"), ["text", "label", "checked"], rows)
    with serving(find_names) as server:
        yield server


def find_names(text):
    """Right on Bath. It misses York, makes up a name for Hull, and refuses Rome."""
    towns = [(name, "LOC") for town, name in (("Bath", "Bath"), ("Hull", "Ely")) if town in text]
    return REFUSAL if "Rome" in text else entities(("Ada", "PER"), *towns)


def find_topic(text):
    """It refuses the texts 0 to 3, and takes 4 and 6 for the other class."""
    number = int(text.split()[-1].strip("."))
    return REFUSAL if number < 4 else {"label": "rates" if number % 2 or number < 8 else "relief"}


def prompt(server, *arguments):
    main(["prompt", *arguments, *server.options, "--output", "out"])


def test_audit_runs_it_and_counts_refusals_as_missing(server):
    arguments = ["gold.jsonl", "--task", "ner", "--codebook", "names.csv"]
    (system,) = scored(*arguments, *server.options)
    assert strict_counts(system.audit) == (12, 3, 12)
    assert "3 document(s) ('3', '7', '11'): the model refused" in notes(system.audit)
    assert strict_counts(audited(*arguments, *server.options, "--missing", "leave_out")) == (
        12,
        3,
        6,
    )
    assert len(server.requests) == len(LETTERS)

    write(Path("kept.jsonl"), system.output.kept)
    again = audited(*arguments, "--predicted", "kept.jsonl", "--missing", "leave_out")
    assert strict_counts(again) == (12, 3, 6)


@pytest.mark.slow
def test_the_report_names_the_model_and_shows_the_prompt(server):
    arguments = ["gold.jsonl", "--task", "ner", "--codebook", "names.csv", "--output", "audit"]
    main(["audit", *arguments, *server.options])
    page = Path("audit/report.html").read_text("utf-8")
    assert "The language model was mock (served at 127.0.0.1 as mock-1" in page
    assert server.requests[0]["messages"][0]["content"] in html.unescape(page)
    assert "<named>" not in page


@pytest.mark.parametrize("gold", [["--gold", "label"], []], ids=["table", "corpus"])
@pytest.mark.parametrize("task", ["textcat", "textcat_multilabel"])
def test_classes_are_audited_alike_by_each_route(server, gold, task):
    server.answer = find_topic
    arguments = ["texts.csv", *gold, "--task", task, "--codebook", "topics.csv"]
    (system,) = scored(*arguments, *server.options)
    write(Path("kept.jsonl"), system.output.kept)
    prompt(server, "texts.csv", "--task", task, "--codebook", "topics.csv")
    files = ("kept.jsonl", "out/labelled.jsonl", "out/labelled.csv")
    others = [audited(*arguments, "--predicted", file, "--missing", "wrong") for file in files]
    for audit in (system.audit, *others):
        assert value(audit, "recall", "relief") == 16 / 20
        assert value(audit, "precision", "rates") == 18 / 20
    assert len(server.requests) == 40


def test_a_column_of_replies_is_read_by_the_codebooks_spellings(server):
    rows = [
        ["relief", "**Alms**"],
        ["Tithe", "rates"],
        ["alms", "Label: tithe"],
        ["rates", "tithe"],
    ]
    write_csv(Path("both.csv"), ["gold", "reply"], rows * 3)
    audit = audited(
        "both.csv", "--gold", "gold", "--predicted", "reply", "--codebook", "topics.csv"
    )
    assert (value(audit, "recall", "relief"), value(audit, "recall", "rates")) == (0.5, 1)


def test_without_a_codebook_an_audit_asks_for_the_golds_labels(server):
    audited("gold.jsonl", "--task", "ner", *server.options)
    assert "- PER\n- Place" in server.requests[0]["messages"][0]["content"]


def test_nothing_is_sent_for_an_audit_that_cannot_succeed(server):
    arguments = ["gold.jsonl", "--task", "ner"]
    for more, message in (
        (["--language-model", "mock"], "with --address"),
        (["--predicted", "gold.jsonl", "--max-requests", "0"], "is for a --language-model"),
        ([*server.options, "--codebook", "topics.csv"], "relief"),
        ([*server.options, "--group", "sex"], "sex"),
        ([*server.options, "--max-requests", "5"], "would send 12 text"),
        ([*server.options, "--task", "regression"], "is for spans and classes"),
    ):
        with pytest.raises(InputError, match=message):
            audited(*arguments, *more)
    assert not server.requests


def test_its_spans_are_silver_wherever_they_are_read_and_lack_what_it_refused(server, capsys):
    long = "Ada went on to Bath, where she stayed for the rest of that long and very wet winter. "
    write(Path("texts/a.txt"), long + long.replace("Bath", "Rome") + long.replace("went", "rode"))
    write(Path("texts/b.txt"), "Ada left Hull.")
    prompt(server, "texts", "--task", "ner", "--codebook", "names.csv", "--max-characters", "100")
    printed = " ".join(capsys.readouterr().out.split())
    assert "1 text(s) have no answer" in printed and "'Ely'" in printed
    docs = read_corpus("out/labelled.jsonl", task="ner")
    assert [[span.text for span in doc.ents] for doc in docs] == [["Ada", "Bath"]] * 2 + [["Ada"]]
    assert all(map(is_unchecked, docs)) and not any("Rome" in doc.text for doc in docs)
    assert [row["predicted LOC"] for row in read_csv(Path("out/labelled.csv"))] == ["", "0"]
    assert read_csv(Path("out/unanswered.csv"))[0]["reason"] == "the model refused"
    assert "- LOC: A town" in Path("out/methods.txt").read_text("utf-8")


@pytest.mark.parametrize("task", ["textcat", "textcat_multilabel"])
def test_its_classes_train_and_are_counted_and_a_refusal_is_no_class(server, task):
    server.answer = find_topic
    prompt(server, "texts.csv", "--task", task, "--codebook", "topics.csv")
    for file, more in (("labelled.jsonl", {}), ("labelled.csv", {"label": "predicted"})):
        docs = read_corpus(f"out/{file}", task=task, **more)
        assert len(docs) == 36 and all(map(is_unchecked, docs))
        assert docs[0].cats == {"rates": 1, "relief": 0}  # the model's, and not the table's own
    frame = read_frame(single_file("out/labelled.csv"), ["predicted"])
    frame["gold"] = frame["label"].astype(str).replace("alms", "relief")
    counts = corrected_counts(frame, gold="gold", predicted="predicted", task=task)
    assert set(counts["label"]) == {"relief", "rates"}
    relief = one(counts, label="relief")
    assert (relief["raw"], relief["corrected"]) == (16, 20)


def test_a_corpus_file_gives_the_settings_and_a_sample_is_not_paid_for_again(server):
    write(
        Path("mine.yml"),
        "source: gold.jsonl\ntask: ner\ncodebook: {PER: A person}\nlanguage_model:\n"
        f"  address: {server.address}/chat/completions/\n  model: mock\n"
        "  parameters: {seed: 1, temperature: null}\n",
    )
    arguments = ["prompt", "gold.jsonl", "--corpus", "mine.yml", "--output", "out"]
    for more, sent in ((["--sample", "4"], 4), (["--sample", "6"], 6), ([], 12)):
        main([*arguments, "--parameter", "top_p=0.5", *more])
        assert len(server.requests) == len(read_csv(Path("out/labelled.csv"))) == sent
    request = server.requests[0]
    assert (request["seed"], request["top_p"]) == (1, 0.5) and "temperature" not in request
