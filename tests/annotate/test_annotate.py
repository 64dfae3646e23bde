import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from helpers import VOCAB, Project, cats_example, rows_for, sample_rows, small_cnn, write_jsonl
from lxml import etree

from spacy_fairtrain import read_corpus
from spacy_fairtrain.annotate.exports import _write_brat
from spacy_fairtrain.annotate.tei import tei_with_names
from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.corpus.records import Annotation, Record
from spacy_fairtrain.corpus.unannotated import Texts
from spacy_fairtrain.estimation.counts import Counting
from spacy_fairtrain.storage.files import digest_path, read_json
from spacy_fairtrain.storage.sources import single_file
from spacy_fairtrain.tasks import get_task

AWKWARD = (
    "😀 <b>&amp; There was talk of Melton again.\r\n\r\nשלום Your uncle has left the\nSelton Bank. "
)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("annotate"))
    project.corpus(training=small_cnn("ner", 100)).run()
    rows = [row | {"id": f"{row['id']}-{n}"} for n in range(3) for row in sample_rows()]
    write_jsonl(project.root / "many.jsonl", rows)
    project.run("annotate", input="many.jsonl")
    project.unbroken = digest_path(project.output / "annotations")
    return project


@pytest.fixture
def fresh(trained):
    shutil.rmtree(trained.output / "annotations", ignore_errors=True)
    return trained


def wait_for_a_shard(project, running=lambda: True):
    while not list((project.output / "annotations/.parts").glob("*.json")):
        assert running()
        time.sleep(0.01)


def test_offsets_refer_to_the_source_and_every_export_reads_back(fresh, tmp_path):
    text = AWKWARD * 30
    (tmp_path / "a.txt").write_bytes(text.encode())
    fresh.run("annotate", input=tmp_path / "a.txt", export="labelstudio,brat,tei")
    rows, folder = fresh.read("annotations/annotations.csv"), fresh.output / "annotations"
    found = [(int(row["start"]), int(row["end"]), row["label"]) for row in rows]
    assert len(rows) >= 30 and [text[a:b] for a, b, _ in found] == [row["text"] for row in rows]
    passages = read_docs(folder / "docs/000000.spacy", VOCAB)
    assert len(passages) > 2 and "".join(doc.text for doc in passages) == text
    for name in ("labelstudio.json", "brat", "tei"):
        (doc,) = read_corpus(folder / name)
        assert doc.text == text
        assert [(span.start_char, span.end_char, span.label_) for span in doc.ents] == found


def test_the_corpus_files_formulas_are_checked_first_and_then_fitted(project):
    rows = rows_for("textcat", 120)
    project.corpus("textcat", rows, annotate={"formulas": "label ~ yaer"}).run()
    new = [row | {"text": f"Also {row['text']}"} for row in rows]
    write_jsonl(project.root / "new.jsonl", new)
    assert "Did you mean 'year'" in project.error("annotate", input="new.jsonl")
    assert not (project.output / "annotations/annotations.csv").exists()
    project.edit(annotate={"formulas": "label ~ year"}).run("annotate", input="new.jsonl")
    terms = project.read("annotations/regressions.csv")
    assert {(row["term"], row["family"]) for row in terms[1::2]} == {("year", "logistic")}
    assert "with every ten years" in (project.output / "annotations/counts.html").read_text("utf-8")


def test_corrections_made_in_an_export_are_never_replaced(fresh, tmp_path):
    (tmp_path / "a.txt").write_text(AWKWARD, "utf-8")
    for _ in range(2):  # an untouched export may be replaced
        fresh.run("annotate", input=tmp_path / "a.txt", export="brat,tei")
    corrected = fresh.output / "annotations/brat/a.ann"
    corrected.write_text("T1\tLOC 29 35\tMelton\n")
    (tmp_path / "a.txt").write_text("Another text")
    for step in ("annotate", "clean"):
        assert "'a.ann' changed" in fresh.error(step, input=tmp_path / "a.txt")
    corrected.parent.rename(tmp_path / "kept")
    fresh.run("annotate", input=tmp_path / "a.txt")
    assert (tmp_path / "kept/a.ann").read_text() == "T1\tLOC 29 35\tMelton\n"


def test_no_export_outlives_a_text_that_was_taken_away(fresh, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_fairtrain.annotate.run.SHARD_CHARACTERS", 10)
    for name, text in {"a": AWKWARD, "b": AWKWARD, "blank": " "}.items():
        write_jsonl(tmp_path / f"{name}.jsonl", [{"text": text}])
    assert "has 1 remark" in fresh.run("annotate", input=tmp_path, export="brat")
    assert [row["reason"] for row in fresh.read("annotations/ledger.csv")] == ["it has no text"]
    (tmp_path / "b.jsonl").unlink()
    assert "1 shard(s), of which 1" in fresh.run("annotate", input=tmp_path)
    assert not list((fresh.output / "annotations").glob("*brat*"))


def test_tei_keeps_its_markup_and_reports_a_crossing_span(tmp_path):
    source = (
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><p n="1">To <hi>A</hi>da  Win'
        '<lb break="no"/>ter<!-- c --><note>sic</note> of <hi>old New</hi> York</p></text></TEI>'
    )
    (tmp_path / "a.xml").write_text(source)
    record, remarks = Record("a", "To Ada Winter of old New York", "a.xml"), []
    found = [Annotation("PER", 3, 13), Annotation("LOC", 21, 29)]
    marked = tei_with_names(single_file(tmp_path / "a.xml"), [(record, found)], "editor", remarks)
    (tmp_path / "b.xml").write_bytes(marked)
    assert [span.text for span in read_corpus(tmp_path / "b.xml")[0].ents] == ["Ada Winter"]
    assert [remark[1] for remark in remarks] == ["LOC 21-29 'New York'"]
    root = etree.fromstring(marked)
    etree.strip_tags(root, "{*}rs")
    assert etree.tostring(root).decode() == source


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_bytes(fresh):
    command = [sys.executable, *fresh.command("annotate", input="many.jsonl")]
    with subprocess.Popen(command, cwd=fresh.root) as process:
        wait_for_a_shard(fresh, lambda: process.poll() is None)
        process.kill()
    assert not (fresh.output / "annotations/annotations.csv").exists()
    assert "of which 0" not in fresh.run("annotate", input="many.jsonl", workers=2)
    assert digest_path(fresh.output / "annotations") == fresh.unbroken


@pytest.mark.slow
def test_a_dask_cluster_survives_a_killed_worker_and_runs_folds(fresh, project):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        pids, busy = client.run(os.getpid), []

        def kill_a_busy_worker():
            wait_for_a_shard(fresh)
            busy.extend(name for name, tasks in client.processing().items() if tasks)
            os.kill(pids[busy[0]], signal.SIGKILL)

        killer = threading.Thread(target=kill_a_busy_worker, daemon=True)
        killer.start()
        fresh.run("annotate", input="many.jsonl", scheduler=cluster.scheduler_address)
        killer.join()
        assert busy and digest_path(fresh.output / "annotations") == fresh.unbroken
        project.corpus("textcat", rows_for("textcat", 30))
        project.run("convert", "crossval", folds=2, scheduler=cluster.scheduler_address)
    assert len(read_json(project.output / "crossval/metrics.json")["folds"]) == 2


@pytest.mark.slow
def test_a_bad_file_is_listed_and_changes_are_noticed(project):
    project.corpus("textcat", rows_for("textcat", 30)).run()
    folder = project.root / "texts"
    write_jsonl(folder / "b.jsonl", [{"text": "=1+1 News of Bath"}])
    (folder / "a.xml").write_text("<TEI><text>cut")
    assert "a.xml" in project.error("annotate", input=folder)
    assert "'=1+1" in (project.output / "annotations/annotations.csv").read_text("utf-8")
    (folder / "a.xml").unlink()
    assert "of which 1" in project.run("annotate", input=folder)
    write_jsonl(folder / "b.jsonl", [{"text": "Other news"}])
    assert "of which 0" in project.run("annotate", input=folder)
    project.edit(training={"learner": "svm"}).run()
    assert "of which 0" in project.run("annotate", input=folder)


def test_only_groups_with_annotated_units_are_corrected():
    examples = [
        cats_example({"a": 1.0, "b": 0.0}, {"a": n % 2, "b": 1 - n % 2}, decade="1850")
        for n in range(20)
    ]
    for number, example in enumerate(examples):
        example.reference.user_data |= {"id": str(number), "unit": str(number)}
    counting = Counting(
        get_task("textcat"), ["decade"], [eg.reference for eg in examples], [examples]
    )
    base = {"key": "new", "words": 300, "sample": "strange " * 300}
    found = counting.estimates(
        base | {"meta": {"decade": decade}, "found": [["ab"[n % 2], None, 0.9]]}
        for decade in ("1850", "1900")
        for n in range(100)
    )
    rows = found.counts[found.counts["label"] == "a"].set_index("group")
    assert list(rows.loc["1850", ["raw", "corrected"]]) == [50, 100]
    assert rows.loc["1900", "raw"] == 50 and np.isnan(rows.loc["1900", "corrected"])
    codes = {warning.code for warning in found.notes}
    assert {"groups_far_apart", "vocabulary_far_apart"} <= codes


def test_tei_points_to_a_declared_model_and_puts_no_name_inside_a_word(tmp_path):
    (tmp_path / "a.xml").write_text(
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title/>'
        "</titleStmt></fileDesc></teiHeader><text><p><w>Ada</w> <w>wrote</w></p></text></TEI>"
    )
    documents = [(Record("a", "Ada wrote", "a.xml"), [Annotation("first name", 0, 3)])]
    root = etree.fromstring(
        tei_with_names(single_file(tmp_path / "a.xml"), documents, "editor", [])
    )
    (name,) = root.iter("{*}rs")
    assert (name.get("type"), name.findtext("{*}w")) == ("first_name", "Ada")
    (declared,) = root.xpath("//*[@xml:id = $id]", id=name.get("resp")[1:])
    assert etree.QName(declared).localname == "respStmt"


def test_brat_gets_labels_and_lines_that_it_can_read(tmp_path):
    text = "Ada\u2028Byron\tKing"
    found = [[label, 0, len(text), text] for label in ("Persönlich keit", "лицо", "место")]
    spans = [Annotation(*row) for row in found]
    _write_brat([(None, Record("con", text, "a"), spans)], tmp_path, remarks := [])
    lines = [line.split("\t") for line in (tmp_path / "_con.ann").read_text("utf-8").splitlines()]
    labels = ["Personlich_keit", "label", "label_2"]
    assert [line[1:] for line in lines[1:]] == [
        [f"{label} 0 3;4 9;10 14", "Ada Byron King"] for label in labels
    ]
    assert len(remarks) == 3 and set(labels) < set(
        (tmp_path / "annotation.conf").read_text().split()
    )


def test_the_corpus_encoding_holds_for_the_texts_to_annotate(tmp_path):
    (tmp_path / "a.txt").write_bytes("Dvořák psal".encode("cp1250"))
    corpus = CorpusFile(source="", task="ner", encoding="cp1250")
    assert [record.text for _, record in Texts(str(tmp_path), corpus, {}).read()] == ["Dvořák psal"]
