"""Exports that were taken halfway, in the shapes that each tool writes."""

import json
import shutil

import pytest
from helpers import spans_in, write_jsonl

from spacy_fairtrain import InputError, read_corpus
from spacy_fairtrain.config.corpus_file import Reading
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.report.terminal import conversion_text


def converted(source, task="ner", **keys):
    return convert(Reading(source=str(source), task=task, **keys))


def texts(conversion):
    return [doc.text for doc in conversion.docs]


def said(conversion):
    return " ".join(conversion_text(conversion.summary).split())


def test_doccano_texts_that_nobody_touched_are_counted_and_left_out(tmp_path):
    for member, done in (("admin", []), ("ann", [0])):
        rows = [
            {"id": n, "text": f"Ada {n}", "label": [[0, 3, "PER"]] * (n in done), "Comments": []}
            for n in range(4)
        ]
        write_jsonl(tmp_path / f"{member}.jsonl", rows)
    conversion = converted(tmp_path)
    assert texts(conversion) == ["Ada 0"] and conversion.summary["agreement"] is None
    assert "3 documents left out" in said(conversion) and "empty_texts: keep" in said(conversion)
    kept = converted(tmp_path, empty_texts="keep")
    assert len(kept.docs) == 4 and spans_in(kept.docs) == [["Ada", "PER"]]


def test_an_empty_brat_file_is_counted_and_the_corpus_file_decides(tmp_path):
    for name, standoff in (("a", "T1\tPER 0 3\tAda\n"), ("b", ""), ("c", "")):
        (tmp_path / f"{name}.txt").write_text(f"Ada {name}")
        (tmp_path / f"{name}.ann").write_text(standoff)
    with pytest.raises(InputError, match="2 text.*'b', 'c'.*`empty_texts: keep`"):
        converted(tmp_path)
    assert len(converted(tmp_path, empty_texts="keep").docs) == 3
    assert texts(converted(tmp_path, empty_texts="leave_out")) == ["Ada a"]


def webanno(path, text, label):
    """A text of two words, the first of which has the label, if there is one."""
    first, second = text.split()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "#FORMAT=WebAnno TSV 3.3\n"
        "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|value"
        f"\n\n\n#Text={text}\n1-1\t0-{len(first)}\t{first}\t{label or '_'}\n"
        f"1-2\t{len(first) + 1}-{len(text)}\t{second}\t_\n"
    )


def describe(folder, states):
    documents = [{"name": n, "user": user, "state": state} for (n, user), state in states.items()]
    project = {
        "source_documents": [
            {"name": d["name"], "state": d["state"]} for d in documents if not d["user"]
        ],
        "annotation_documents": [document for document in documents if document["user"]],
    }
    (folder / "exportedproject.json").write_text(json.dumps(project))


def test_inception_counts_neither_opened_nor_imported_copies(tmp_path):
    webanno(tmp_path / "source/a.tsv", "Ada wrote", "GUESS")
    webanno(tmp_path / "source/never-opened.tsv", "Eve sang", "GUESS")
    webanno(tmp_path / "annotation/a.tsv/admin.tsv", "Ada wrote", "GUESS")
    webanno(tmp_path / "annotation/a.tsv/boss.tsv", "Ada wrote", None)
    webanno(tmp_path / "annotation/a.tsv/j.doe.tsv", "Ada wrote", "PER")
    webanno(tmp_path / "annotation/opened.txt/j.doe.tsv", "Tom left", None)
    conversion = converted(tmp_path)
    assert texts(conversion) == ["Ada wrote"] and spans_in(conversion.docs) == [["Ada", "PER"]]
    assert conversion.summary["agreement"] is None
    assert "may only have been opened" in said(conversion)
    assert len(read_corpus(tmp_path, annotated=False)) == 2


@pytest.mark.parametrize("layout", ["files", "zips", "folder named"])
def test_inception_keeps_annotators_with_dots_apart(tmp_path, layout):
    folder = tmp_path / "project/annotation/a.txt"
    for user, label in (("j.doe", "PER"), ("j.roe", "LOC")):
        webanno(
            (tmp_path / user if layout == "zips" else folder) / f"{user}.tsv", "Ada wrote", label
        )
        if layout == "zips":
            shutil.make_archive(folder / user, "zip", tmp_path / user)
    conversion = converted(folder.parent if layout == "folder named" else tmp_path / "project")
    assert len(conversion.docs) == 1 and conversion.summary["agreement"]["value"] == 0


def test_inception_goes_by_the_state_of_each_document(tmp_path):
    copies = {
        "done": ("Ada wrote", "PER", "FINISHED"),
        "none": ("Rain fell", None, "FINISHED"),
        "half": ("Tom left", "PER", "IN_PROGRESS"),
        "locked": ("Eve sang", "PER", "IGNORE"),
    }
    for name, (text, label, _) in copies.items():
        webanno(tmp_path / f"annotation/{name}.txt/ann.tsv", text, label)
    webanno(tmp_path / "curation/done.txt/CURATION_USER.tsv", "Ada wrote", "LOC")
    states = {(f"{name}.txt", "ann"): state for name, (_, _, state) in copies.items()}
    describe(tmp_path, states | {("done.txt", ""): "CURATION_IN_PROGRESS"})
    conversion = converted(tmp_path)
    assert texts(conversion) == ["Ada wrote", "Rain fell"]
    assert spans_in(conversion.docs) == [["Ada", "PER"]]
    assert "Tom left" in texts(converted(tmp_path, unfinished_texts="keep"))
    describe(tmp_path, dict.fromkeys(states, "IN_PROGRESS"))  # a team that never marks
    with pytest.raises(InputError, match="not marked as finished.*`unfinished_texts: keep`"):
        converted(tmp_path)
    assert "Tom left" in texts(converted(tmp_path, unfinished_texts="keep"))


def prodigy(text, spans, session, view="ner_manual", time=1, **more):
    spans = [{"start": start, "end": end, "label": label} for start, end, label in spans]
    hidden = {"_input_hash": 1, "_session_id": session, "_view_id": view, "_timestamp": time}
    return {"text": text, "spans": spans, "answer": "accept"} | hidden | more


@pytest.mark.parametrize("files", [("a", "a"), ("b", "a")])
def test_a_later_prodigy_sitting_replaces_an_earlier_one(tmp_path, files):
    rows = [
        prodigy("Ada in Bath", [(0, 3, "LOC")], "2024-03-01_09-00-00"),
        prodigy("Ada in Bath", [(0, 3, "PER"), (7, 11, "LOC")], "2024-03-02_10-30-00", time=2),
    ]
    for name in set(files):
        write_jsonl(
            tmp_path / f"{name}.jsonl", [r for r, f in zip(rows, files, strict=True) if f == name]
        )
    conversion = converted(tmp_path)
    assert spans_in(conversion.docs) == [["Ada", "PER"], ["Bath", "LOC"]]
    assert conversion.summary["agreement"] is None


def test_prodigys_named_sessions_are_people(tmp_path):
    rows = [prodigy("Ada in Bath", [(0, 3, "PER")], f"set-{name}") for name in ("ann", "bob")]
    assert converted(write_jsonl(tmp_path / "a.jsonl", rows)).summary["agreement"]["value"] == 1


def test_yes_to_one_span_is_no_full_annotation(tmp_path):
    rows = [prodigy("Ada in Bath", [span], "s", "ner") for span in [(0, 3, "PER"), (7, 11, "LOC")]]
    rows += [prodigy("Tom at York", [(0, 3, "PER"), (7, 11, "LOC")], "s")]
    rows += [prodigy("Tom at York", [(0, 3, "PER")], "s", "ner", time=2)]
    path = write_jsonl(tmp_path / "a.jsonl", rows)
    assert spans_in(converted(path).docs) == [["Tom", "PER"], ["York", "LOC"]]
    assert "1 document left out: only single spans" in said(converted(path))
    assert len(spans_in(converted(path, unfinished_texts="keep").docs)) == 4


def task(number, text, *values, time="2024-01-01T00:00:00Z"):
    results = [{"id": "r", "from_name": name, "to_name": "text", "value": v} for name, v in values]
    work = [{"completed_by": 1, "result": results, "updated_at": time}] if values else []
    return {"id": number, "data": {"text": text}, "annotations": work, "updated_at": time}


def marked(label):
    return "label", {"start": 0, "end": 3, "text": "Ada", "labels": [label]}


def test_a_later_label_studio_export_replaces_an_earlier_one(tmp_path):
    later = "2024-02-01T00:00:00Z"
    first = [task(1, "Ada one", marked("LOC")), task(2, "Ada two"), task(3, "Ada 3", marked("PER"))]
    second = [task(n, f"Ada {w}", marked("PER"), time=later) for n, w in ((1, "one"), (2, "two"))]
    (tmp_path / "z-january.json").write_text(json.dumps(first))
    (tmp_path / "a-february.json").write_text(json.dumps([*second, first[2]]))
    conversion = converted(tmp_path)
    assert texts(conversion) == ["Ada one", "Ada two", "Ada 3"]
    assert conversion.summary["labels"] == {"PER": 3}


@pytest.mark.parametrize(
    "address",
    [
        "https://example.org/one.txt?v=2",
        "/data/upload/3/0a1b2c3d-one.txt",
        "/data/local-files/?d=x/one.txt",
    ],
)
def test_a_label_studio_url_is_never_taken_for_the_text(tmp_path, address):
    (tmp_path / "a.json").write_text(json.dumps([task(1, address, marked("PER"))]))
    with pytest.raises(InputError, match="URL.*'one.txt'"):
        converted(tmp_path)
    (tmp_path / "one.txt").write_text("Ada wrote")
    assert texts(converted(tmp_path)) == ["Ada wrote"]


def test_label_studios_typed_answers_are_kept(tmp_path):
    about_span = "note", {"start": 0, "end": 3, "text": ["a poet"]}
    tasks = [
        task(n, f"Ada {n}", marked("PER"), about_span, ("year", {"text": [year]}))
        for n, year in enumerate(["1851", "1869"])
    ]
    (tmp_path / "a.json").write_text(json.dumps(tasks))
    doc = read_corpus(tmp_path)[0]
    assert doc.user_data["meta"]["year"] == "1851"
    assert doc.user_data["span_attributes"] == {"0:1:PER": {"note": "a poet"}}
    for keys in ({}, {"layer": "year"}, {"label": "year"}):
        docs = read_corpus(tmp_path, task="regression", **keys)
        assert [doc.cats["value"] for doc in docs] == [1851, 1869]


@pytest.mark.parametrize("task", ["textcat", "textcat_multilabel"])
def test_a_corpus_of_one_class_is_refused(tmp_path, task):
    (tmp_path / "a.csv").write_text("text,label\na,x\nb,x\nc,y\n")
    with pytest.raises(InputError, match="the one class 'x'"):
        converted(tmp_path, task, labels={"y": "x"})
