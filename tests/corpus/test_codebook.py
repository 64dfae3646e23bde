import contextlib

import openpyxl
import pytest
from helpers import rows_for, write_jsonl

from spacy_fairtrain.cli import main
from spacy_fairtrain.config.corpus_file import CorpusFile, load_corpus_file, validated
from spacy_fairtrain.corpus.codebook import Entry, named_labels, read_codebook
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.ledger import Ledger
from spacy_fairtrain.corpus.prepare.labels import rename_answers
from spacy_fairtrain.corpus.records import Annotation, Record
from spacy_fairtrain.errors import InputError

PER = {"description": "A person", "spellings": ["Person", "pers"], "examples": ["Ada", "Hale, Wm."]}
ENTRIES = {"PER": Entry(**PER), "LOC": Entry(description="A place; not a ship")}


def corpus(**keys):
    return validated(CorpusFile, {"source": "texts", "task": "ner"} | keys)


@pytest.mark.parametrize(
    "table",
    [
        'label,description,spellings,examples\nPER,A person,"Person, pers","Ada; Hale, Wm."\n'
        "LOC,A place; not a ship,,\n",
        "Our codebook\n\nCategory\tCode\tDefinition\tAliases\tExample 1\tExample 2\tNotes\n"
        "PER\tPerson\t A person\tpers\tAda\tHale, Wm.\tnew\nLOC\t\tA place; not a ship\t\t\t\t\n",
    ],
)
def test_a_table_gives_the_same_entries_as_the_corpus_file(tmp_path, table):
    (tmp_path / "codes.csv").write_text(table, "utf-8")
    assert read_codebook(corpus(codebook=tmp_path / "codes.csv")) == ENTRIES
    assert read_codebook(corpus(codebook={"PER": PER, "LOC": "A place; not a ship"})) == ENTRIES


@pytest.mark.parametrize(
    "table",
    [
        "```csv\nlabel,description\nPER,A person\nLOC,A place\n```\n",
        "label,description\nPER,A person\nLOC,A place\n~~~",
        "```\n| label | description |\n|---|:---|\n| PER | A person |\n| LOC | A place |\n```\n",
    ],
)
def test_the_markdown_of_a_pasted_table_is_no_label(tmp_path, table):
    (tmp_path / "codes.csv").write_text(table, "utf-8")
    entries = read_codebook(corpus(codebook=tmp_path / "codes.csv"))
    assert entries == {"PER": Entry(description="A person"), "LOC": Entry(description="A place")}


def test_a_workbook_keeps_the_semicolons_of_examples_on_lines_of_their_own(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["code", "meaning", "examples"])
    book.active.append([1, "Asks for alms", "I am old; pray help.\nWe starve."])
    book.save(tmp_path / "codes.xlsx")
    (entry,) = read_codebook(corpus(codebook=tmp_path / "codes.xlsx")).items()
    assert (entry[0], entry[1].examples) == ("1", ["I am old; pray help.", "We starve."])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("label,description\nPER,a\nper,b\n", "line 3: 'per' already stands for the label 'PER'"),
        ("label,spellings\nPER,name\nLOC,Name\n", "line 3: 'Name' already stands for"),
        ("label,description\nPER,a\n,b\n", "line 3: An entry has no label"),
        ("label,description,exampels\nPER,a,b\n", "Did you mean 'examples'"),
        ("label,Beschreibung\nPER,a\n", "needs the columns 'label' and 'description'"),
        ("label,description\n", "holds no label"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, table, message):
    (tmp_path / "codes.csv").write_text(table, "utf-8")
    with pytest.raises(InputError, match=message):
        read_codebook(corpus(codebook=tmp_path / "codes.csv"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"codebook": {"PER": "A man", "or a woman": None}}, "'or a woman' has no description"),
        ({"codebook": {"PER": {"exampels": "Ada"}}}, "`codebook.PER`.*Did you mean 'examples'"),
        ({"codebook": ["PER"]}, "Give a table's path"),
        ({"codebook": {"PER": PER}, "task": "regression"}, "regression has none"),
        ({"codebook": {"PER": PER}, "labels": {"Man": "Person"}}, "reads as 'PER'"),
    ],
)
def test_faulty_settings_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        read_codebook(corpus(**keys))


def test_labels_merges_and_leaves_out_the_codebooks_labels():
    settings = corpus(
        codebook={"LOC": "A place", "STREET": "A street", "MISC": "", "PER": PER},
        labels={"street": "LOC", "MISC": None},
        rounds={"labels": ["person", "ORG"]},
    )
    merged = Entry(description="A place\nA street", spellings=["STREET"])
    assert read_codebook(settings) == {"LOC": merged, "PER": Entry(**PER)}
    assert named_labels(settings) == ["PER", "ORG", "LOC"]
    assert settings.changed(title="Other").codebook == settings.codebook


def test_other_spellings_are_read_in_sources_silver_labels_and_answers(tmp_path):
    def texts(name, labels):
        rows = [{"text": f"{name} {n}", "label": label} for n, label in enumerate(labels)]
        return str(write_jsonl(tmp_path / f"{name}.jsonl", rows))

    settings = corpus(
        task="textcat",
        source=texts("gold", ["Alms", "alms", "RELIEF", "tax", "other"]),
        unchecked=texts("silver", ["**alms**", "Label: tithe", "sermon", "a poem"]),
        codebook={"relief": {"spellings": "alms"}, "tax": {"spellings": "tithe"}, "sermon": ""},
        labels={"tax": "rates"},
    )
    assert convert(settings).summary["labels"] == {"relief": 4, "rates": 2, "other": 1, "sermon": 1}
    answers = [Record("", "", "", annotations=[Annotation(x)]) for x in ("ALMS", "tithe", "rates")]
    rename_answers(answers, [], settings, Ledger())
    assert [each.annotations[0].label for each in answers] == ["relief", "rates", "rates"]


@pytest.mark.slow
def test_a_new_description_reaches_the_report_and_trains_nothing(project):
    table = project.root / "assets/codes.csv"
    table.write_text("label,description\nletter,Sent by <b>post</b>\n", "utf-8")
    project.corpus("textcat", codebook="assets/codes.csv", groups=[], training={"model": "linear"})
    steps = ("convert", "split", "train", "evaluate", "report")
    project.run(*steps)
    assert "Sent by &lt;b&gt;post&lt;/b&gt;" in (project.output / "report.html").read_text("utf-8")
    made = [project.data / "all.spacy", project.output / "training.json"]
    times = [path.stat().st_mtime_ns for path in made]

    table.write_text("label,description,examples\nletter,Has a greeting,Dear Sir\n", "utf-8")
    project.run(*steps)
    assert "Has a greeting" in (project.output / "report.html").read_text("utf-8")
    assert [path.stat().st_mtime_ns for path in made] == times

    table.write_text("label,spellings\nepistle,letter\n", "utf-8")
    assert "epistle" in project.run("convert")


def test_init_takes_a_pools_labels_from_a_codebook(tmp_path, capsys):
    write_jsonl(tmp_path / "texts.jsonl", rows_for("ner"))
    (tmp_path / "codes.csv").write_text("label;description\nPER;A person\nLOC;A place\n", "utf-8")
    with contextlib.chdir(tmp_path):
        main("init new --pool texts.jsonl --task ner --codebook codes.csv".split())
    assert "The codebook has 2 label(s)" in capsys.readouterr().out
    with contextlib.chdir(tmp_path / "new"):
        settings = load_corpus_file(tmp_path / "new/configs/corpora/texts.yml")
        assert named_labels(settings) == ["PER", "LOC"]
