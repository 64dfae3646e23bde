"""The step `network`, against networks that are worked out by hand."""

import contextlib
import json
import os
from collections import Counter
from itertools import combinations

import networkx as nx
import pytest
from helpers import Project, sample_rows, small_cnn, write_jsonl
from lxml import etree
from starting import recogniser

from spacy_fairtrain import api, read_corpus
from spacy_fairtrain.corpus.registers import read_register
from spacy_fairtrain.labelling.entries import Answer, Mark
from spacy_fairtrain.labelling.store import Store
from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.schema import is_unchecked
from spacy_fairtrain.storage.files import write_csv

ODD = "Eve & Ray"
FILLER = " It rained all day and the roads were very bad." * 12
LETTERS = {
    "a": ("1821-11-02", f"Ada Winter met Tom Hay in Bath.{FILLER} Then came Mrs Quill."),
    "b": ("1821-03-30", "Tom Hay wrote to Ada Winter, and Ada Winter to Tom Hay, from Bath."),
    "c": ("c. 1835", f"Ada Winter saw\x0b{ODD} in Elsewhere </script><b>."),
    "d": ("0000", "Mrs Quill stayed in Lima."),
}
NAMES = dict.fromkeys(["Ada Winter", "Tom Hay", "Mrs Quill", ODD], "PER")
NAMES |= dict.fromkeys(["Bath", "Lima", "Elsewhere"], "LOC")
REGISTER = [
    ["ada w", "Ada Winter", "person", "female", "", "", "x"],
    ["tom", "Tom Hay", "person", "male", "", "", ""],
    ["eve", ODD, "person", "female", "", "", ""],
    ["nobody", "Zachary Oldfield", "person", "male", "", "", ""],
    ["bath", "Bath", "place", "", 51.38, -2.36, ""],
    ["lima", "Lima", "place", "", -12.05, -77.04, ""],
    ["else", "Elsewhere", "place", "", "", "", ""],
]


def letters_project(root, **keys):
    project = Project(root)
    rows = [{"id": key, "text": text, "date": date} for key, (date, text) in LETTERS.items()]
    write_jsonl(root / "assets/pool.jsonl", rows)
    columns = ["id", "name", "kind", "sex", "latitude", "longitude", "connections"]
    write_csv(root / "assets/register.csv", columns, REGISTER)
    recogniser(root / "assets/recogniser", NAMES)
    project.keys = {"pool": "assets/pool.jsonl", "task": "ner", "lang": "en", "unit": "none"}
    project.keys |= {"rounds": {"labels": ["PER", "LOC"]}, "start": "assets/recogniser"}
    project.keys |= {"register": "assets/register.csv", "passage_characters": 200}
    return project.edit(**{"training": {"model": "cnn"}} | keys)


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    project = letters_project(tmp_path_factory.mktemp("letters"), network={"within": "document"})
    project.printed = " ".join(project.run("network").split())
    return project


def weights(project, by="label"):
    graph = nx.read_gexf(project.output / "network/network.gexf")
    names = {node: node if by == "id" else own[by] for node, own in graph.nodes(data=True)}
    return {frozenset(map(names.get, ends)): w for *ends, w in graph.edges(data="weight")}


def test_the_gexf_and_the_tables_hold_the_same_network(letters):
    expected = Counter(
        frozenset(pair)
        for _, text in LETTERS.values()
        for pair in combinations([x for x in NAMES if NAMES[x] == "PER" and x in text], 2)
    )
    assert weights(letters) == expected
    names = {row["Id"]: row["Label"] for row in letters.read("network/nodes.csv")}
    edges = letters.read("network/edges.csv")
    in_table = {frozenset([names[x["Source"]], names[x["Target"]]]): x["Weight"] for x in edges}
    assert in_table == {pair: str(weight) for pair, weight in expected.items()}
    assert (edges[0]["first_date"], edges[0]["last_date"]) == ("1821-03-30", "1821-11-02")
    assert "no error has been measured" in letters.printed


def test_the_evidence_points_at_the_names(letters):
    names = {row["id"]: row["name"] for row in letters.read("network/entities.csv")}
    evidence = letters.read("network/evidence.csv")
    assert len(evidence) == 5
    for row in evidence:
        for end in ("source", "target"):
            words = LETTERS[row["document"]][1][int(row[f"{end}_start"]) : int(row[f"{end}_end"])]
            assert words == names[row[end]] and words in row["excerpt"]


def test_entities_have_their_counts_dates_and_fields(letters):
    rows = {row["name"]: row for row in letters.read("network/entities.csv")}
    columns = ("status", "mentions", "documents", "first_date", "last_year", "sex")
    assert {name: [rows[name][x] for x in columns] for name in rows if " " in name} == {
        "Ada Winter": ["register", "4", "3", "1821-03-30", "1835", "female"],
        "Tom Hay": ["register", "3", "2", "1821-03-30", "1821", "male"],
        "Mrs Quill": ["proposed", "2", "2", "1821-11-02", "1821", ""],
        ODD: ["register", "1", "1", "c. 1835", "1835", "female"],
        "Zachary Oldfield": ["register", "0", "0", "", "", "male"],
    }
    assert rows["Ada Winter"]["register.connections"] == "x"
    assert "`date` runs from 1821-03-30 to c. 1835." in letters.printed
    assert "leave out 1 document with no usable `date`" in letters.printed


def test_shares_are_by_decade_and_on_day_one_uncorrected(letters):
    rows = letters.read("network/register_counts.csv")
    women = {row["group"]: row for row in rows if row["value"] == "female"}
    assert float(women["1820s"]["raw_share"]) == 3 / 6 and float(women["1830s"]["raw_share"]) == 1
    assert not any(row["share"] for row in rows)


def test_places_have_the_longitude_first_and_none_is_lost(letters):
    features = json.loads((letters.output / "network/places.geojson").read_bytes())["features"]
    assert [(x["geometry"]["coordinates"], x["properties"]["mentions"]) for x in features] == [
        ([-2.36, 51.38], 2),
        ([-77.04, -12.05], 1),
    ]
    assert [x["id"] for x in letters.read("network/places-without-coordinates.csv")] == ["else"]
    assert "2 of 3 places, with 3 of their 4 mentions" in letters.printed


def test_a_pool_is_joined_by_passage_and_a_crowded_document_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_fairtrain.network.edges.MOST_PERSONS_IN_A_DOCUMENT", 2)
    project = letters_project(tmp_path, register=[])
    project.run("network")
    expected = {frozenset(["Ada Winter", "Tom Hay"]): 2, frozenset(["Ada Winter", ODD]): 1}
    assert weights(project) == expected
    assert {row["status"] for row in project.read("network/entities.csv")} == {"proposed"}
    message = project.edit(network={"within": "document"}).error("network")
    assert "'a' names 3 persons" in message and "within: passage" in message
    assert weights(project) == expected
    assert "network" in (project.output / "network/OUT-OF-DATE.txt").read_text()


def test_tei_points_to_proposed_entries_and_edits_are_kept(tmp_path):
    project, text = letters_project(tmp_path, pool="assets/tei"), LETTERS["a"][1]
    (tmp_path / "assets/tei").mkdir()
    (tmp_path / "assets/tei/broken.xml").write_text("<TEI><text>cut")
    (tmp_path / "assets/tei/a.xml").write_text(
        f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><p>{text}</p></text></TEI>'
    )
    assert "broken.xml" in project.error("network")
    path = project.output / "network/tei/a.xml"
    file, _, key = etree.parse(path).findall(".//{*}persName")[-1].get("ref").partition("#")
    assert read_register(path.parent / file)[key].name == "Mrs Quill"
    (doc,) = read_corpus(path)
    assert doc.text == text and is_unchecked(doc)
    assert [(x.label_, x.kb_id_) for x in doc.ents][:2] == [("PER", "ada w"), ("PER", "tom")]
    path.write_text(path.read_text("utf-8").replace('"tom"', '"eve"'), "utf-8")
    for step in ("network", "clean"):
        assert "'a.xml' changed" in project.error(step)


@pytest.mark.slow
@pytest.mark.skipif("FAIRTRAIN_TEI_SCHEMA" not in os.environ, reason="needs tei_all.rng")
def test_the_tei_and_the_proposed_entries_are_valid(tmp_path):
    project = letters_project(tmp_path, pool="assets/tei")
    (tmp_path / "assets/tei").mkdir()
    (tmp_path / "assets/tei/a.xml").write_text(
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title/>'
        "</titleStmt><publicationStmt><p/></publicationStmt><sourceDesc><p/></sourceDesc>"
        "</fileDesc></teiHeader><text><body><opener><dateline>From Bath</dateline></opener>"
        "<p>Ada <hi>Winter</hi> met <choice><orig>T. H.</orig><reg>Tom Hay</reg></choice> and "
        "Mrs <lb/>Quill.</p></body></text></TEI>"
    )
    project.run("network")
    schema = etree.RelaxNG(file=os.environ["FAIRTRAIN_TEI_SCHEMA"])
    for name, persons in (("tei/a.xml", 3), ("proposed.xml", 1)):
        tree = etree.parse(project.output / "network" / name)
        schema.assertValid(tree)
        assert len(tree.findall(".//{*}persName")) == persons


@pytest.mark.slow
def test_peoples_part_is_told_and_their_open_names_get_no_guess(tmp_path):
    project = letters_project(tmp_path, network={"within": "document"})
    project.run("suggest", words=500)
    store = Store(tmp_path / "rounds/mine")
    passage = next(x for each in store.rounds for x in each.passages if x.document == "b")
    marks = [
        Mark(label="PER", start=0, end=7, link="tom"),
        Mark(label="PER", start=17, end=27, link="ada w"),
        Mark(label="PER", start=47, end=54, link="?"),
    ]
    store.add(
        Answer(
            by="Ann", passage=passage.id, annotations=marks, labels=["PER", "LOC"], suggested=False
        )
    )
    printed = " ".join(project.run("network").split())
    sizes = {key: len("".join(text.split())) for key, (_, text) in LETTERS.items()}
    assert f"People annotated {sizes['b'] / sum(sizes.values()):.0%} of the text" in printed
    assert "give 1 of the 3 connections" in printed and "left 1 name without a link" in printed
    own = [x for x in project.read("annotations/annotations.csv") if x["annotator"] == "Ann"]
    assert [x["entity"] for x in own] == ["tom", "ada w", ""]
    evidence = project.read("network/evidence.csv")
    assert {(x["document"], x["made_by"]) for x in evidence if x["target"] == "tom"} == {
        ("a", "model"),
        ("b", "people"),
    }


def test_a_task_without_names_is_refused(project):
    project.keys = {"pool": "assets/sample.jsonl", "task": "textcat"}
    assert "made of names" in project.edit().error("network")


@pytest.mark.slow
def test_a_trained_models_network_has_peoples_links_and_its_error(tmp_path, monkeypatch):
    rows, sexes = [row for row in sample_rows(120) if row["meta"]["ocr"] == "good"], {}
    expected = Counter()
    for row in rows:
        row["spans"], named = [], set()
        for start, end, label in row.pop("entities"):
            row["spans"].append({"start": start, "end": end, "label": label})
            if label == "PER":
                surname = row["spans"][-1]["kb_id"] = row["text"][start:end].split()[-1]
                sexes[surname] = "female" if surname < "I" else "male"
                named.add(surname)
        expected.update(map(frozenset, combinations(named, 2)))
    links = Counter(span["kb_id"] for row in rows for span in row["spans"] if "kb_id" in span)
    lacking = min(links, key=links.get)
    entries = [[name, name, "person", sex] for name, sex in sexes.items() if name != lacking]
    write_csv(tmp_path / "register.csv", ["id", "name", "kind", "sex"], entries)
    project = Project(tmp_path / "project")
    project.corpus("ner", rows, register=str(tmp_path / "register.csv"), groups=[])
    project.edit(training=small_cnn("ner")).run()
    printed = " ".join(project.run("network", input="assets/mine.jsonl").split())
    assert weights(project, by="id") == expected
    (unlisted,) = (x for x in project.read("network/entities.csv") if x["status"] == "unlisted")
    assert (unlisted["id"], int(unlisted["mentions"])) == (lacking, links[lacking])
    assert f"1 id in no register, such as {lacking}" in printed
    assert "1 of them linked to no register)" in printed
    assert "the model's error does not apply" in printed and "the model missed" not in printed
    page = (project.output / "network/network.html").read_text("utf-8")
    assert "People marked these names." in page and "corrected, with 95%" not in page
    assert all(x["by_people"] == x["Weight"] for x in project.read("network/edges.csv"))

    new = [
        row | {"id": f"new {row['id']}", "text": row["text"].replace(" ", " so ", 9)}
        for row in rows
    ]
    monkeypatch.setattr(Facts, "fails_baseline", True)
    write_jsonl(project.root / "assets/more.jsonl", [x | {"spans": []} for x in rows + new[:9]])
    printed = " ".join(project.run("network", input="assets/more.jsonl").split())
    of_register = sum(weight for pair, weight in expected.items() if lacking not in pair)
    assert f"their names and links give {of_register:,} of the" in printed
    assert "out of date" not in printed
    rates = project.read("metrics.json")["linking"]["rates"]
    missed = next(row["value"] for row in rates if row["metric"] == "connections_missed")
    assert f"the model missed {missed:.0%}" in printed
    false = next(row["value"] for row in rates if row["metric"] == "connections_false")
    page = (project.output / "network/network.html").read_text("utf-8")
    assert f"In held-out documents, {false:.0%} of the model" in page

    assert "Do not use its output" in printed and "did not beat a trivial baseline" in printed

    with contextlib.chdir(project.root):
        corpus = api.convert(corpus_file="configs/corpora/mine.yml")
        model = api.train(api.split(corpus), tmp_path / "model")
        annotations = api.annotate(model, "assets/mine.jsonl", tmp_path / "annotations")
        network = api.network(annotations, tmp_path / "network", within="passage")
    assert network.graph.size("weight") == network.edges["Weight"].sum() <= expected.total()
    assert "named in the same passage" in network.statement
    assert network.entities["linked_by_people"].sum() == links.total()
    assert network.counts["share"].notna().any()


@pytest.mark.slow
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_the_page_finds_a_person_and_shows_passages_as_text(letters, opened):
    page = opened(letters.output / "network/network.html", width=375, height=700)
    assert page.locator("#edges tbody tr").count() == 4
    assert page.locator("#drawing circle").count() == 4
    page.fill("#least", "2")
    assert page.locator("#edges tbody tr").count() == 1
    page.fill("#least", "1")
    page.fill("#search", "ray")
    page.press("#search", "Enter")
    assert page.inner_text("#view") == f"Named with {ODD}"
    page.click("#edges td button")
    assert page.locator("#passages mark").all_inner_texts() == ["Ada Winter", ODD]
    assert page.inner_text("#passages p").endswith("</script><b>.")
    assert page.evaluate("document.activeElement.id") == "pair"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert "was not measured" in page.inner_text("#reading")
    page.set_viewport_size({"width": 1280, "height": 700})
    plot, caption = (
        page.locator(f"figure {x}").first.bounding_box() for x in ("svg", "figcaption")
    )
    assert caption["y"] >= plot["y"] + plot["height"]
