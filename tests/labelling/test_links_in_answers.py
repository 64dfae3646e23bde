"""Links and decisions on names: what the store keeps, and what the linker may know of them."""

import contextlib
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from annotating import ROUNDS, save_export, work

from spacy_fairtrain.corpus.decisions import Excerpt, MadeEntry, decisions_of
from spacy_fairtrain.errors import InputError
from spacy_fairtrain.labelling.answers import Answers, Offer
from spacy_fairtrain.labelling.entries import Answer, Mark, Passage, Round
from spacy_fairtrain.labelling_app import deciding
from spacy_fairtrain.labelling_app.deciding import Choice, decide
from spacy_fairtrain.labelling_app.desk import Edit, Submission
from spacy_fairtrain.labelling_app.name_search import find_names
from spacy_fairtrain.labelling_app.search import Index, search
from spacy_fairtrain.labelling_app.workspace import Name, Names
from spacy_fairtrain.linking.register import Entry
from spacy_fairtrain.project.people import all_gold
from spacy_fairtrain.storage.files import write_csv

REGISTER = "id,name,kind\nf1,Fanny Beaufort,person\nf2,Fanny Edgeworth,person\nm,Maria,person\n"
FANNY, MARIA = (0, 5), (10, 15)


@pytest.fixture
def letters(team):
    """Each page begins with "Fanny and Maria"."""
    people = team("ner", ["PER"], volumes=5)
    for path in Path("pool").rglob("*.txt"):
        path.write_text(f"Fanny and Maria {path.read_text('utf-8')}", "utf-8")
    Path("register.csv").write_text(REGISTER, "utf-8")
    people.offer(["PER"], register="register.csv")
    return people


def link(desk, passage, links, queue="new"):
    marks = [Mark(label="PER", start=a, end=b, link=each) for (a, b), each in links.items()]
    seen = desk.view(passage.id, queue)["seen"]
    desk.answer(Submission(passage=passage.id, annotations=marks, seen=seen, queue=queue))


def drawn(desk, role):
    return [each for each in desk.waiting.new() if each.role == role]


def converted(people):
    return {doc.text: [x.kb_id_ for x in doc.ents] for doc in people.convert().docs}


def learnt(desk):
    """Wait for the page's linker, however busy the computer is."""
    for _ in range(2):
        desk.linking.catch_up()
        desk.linking._worker.join()
    return desk.linking


def test_an_answer_without_links_has_the_id_that_it_always_had():
    marks, time = [Mark(label="PER", start=0, end=5)], datetime(2025, 1, 1, tzinfo=UTC)
    keys = {"by": "Ann", "time": time, "passage": "r01-a", "labels": ["PER"], "suggested": False}
    assert Answer(annotations=marks, **keys).id == "c71d375153c97ccf9819"
    assert Answer(annotations=[marks[0].with_link("f1")], **keys).id != "c71d375153c97ccf9819"


def answered(*answers, present=()):
    """Each answer is (person, {span: link}), and may add its other keys."""
    passage = Passage(id="r01-a", role="train", text="x" * 40, document="d", start=0)
    passage.present = [Mark(label="PER", start=a, end=b, link=x) for (a, b), x in present]
    offer = Offer(Round(task="ner", labels=["PER"], passages=[passage]), passage)
    result = Answers(offer)
    for number, (person, links, *more) in enumerate(answers):
        marks = [Mark(label="PER", start=a, end=b, link=x) for (a, b), x in links.items()]
        keys = {"passage": "r01-a", "labels": ["PER"], "suggested": False, **dict(*more)}
        time = datetime(2025, 1, 1 + number, tzinfo=UTC)
        result.add(Answer(id=str(number), by=person, time=time, annotations=marks, **keys), offer)
    return {key[:2]: each for key, each in result.links.items()}, result.is_disputed


def test_which_link_counts():
    ann, exported = ("ann", {FANNY: "f1"}), {"file": "export.json"}
    assert answered(ann, ("ben", {FANNY: ""})) == ({FANNY: "f1"}, False)
    assert answered(("ben", {FANNY: "?"}), ann) == ({FANNY: "f1"}, False)
    assert answered(ann, ("ben", {FANNY: "f2"})) == ({FANNY: "f1"}, True)
    assert answered(ann, ("ben", {FANNY: "f2"}), ("cy", {FANNY: "f2"})) == ({FANNY: "f2"}, True)
    assert answered(ann, ("ann", {FANNY: "?"}))[0] == {FANNY: "?"}
    assert answered(ann, ("ben", {FANNY: ""}, {"overrules": ["0"]}))[0] == {FANNY: "f1"}
    assert answered(ann, ("ann", {(0, 9): ""}, exported))[0] == {(0, 9): "f1"}
    assert answered(ann, ("ann", {(0, 2): "", (3, 5): ""}, exported))[0] == {}
    both = ("ann", {FANNY: "f1", MARIA: "m"})
    assert answered(both, ("ann", {(0, 15): ""}, exported))[0] == {}
    reviewed = answered(("ben", {(0, 9): ""}, exported), present=[(FANNY, "f1")])
    assert reviewed[0] == {(0, 9): "f1"}


def test_an_export_of_label_studio_wipes_no_link(letters):
    folder, passages = letters.batch()
    desk = letters.desk("ann")
    first = desk.passage(passages[0]["id"])
    link(desk, first, {FANNY: "f2", MARIA: "?"})
    save_export(folder / "ann.json", passages, [work((0, 9, "PER"), (*MARIA, "PER"))])
    assert letters.store.answers[first.text].given[0].file == "01/ann.json"
    assert converted(letters)[first.text] == ["f2", ""]


def test_the_linker_learns_from_training_passages_and_speaks_only_there(letters):
    desk = letters.desk("ann", passages=16)
    tests, trainings = drawn(desk, "test"), drawn(desk, "train")
    marks = [Mark(label="PER", start=0, end=5)]

    def offered(passage):
        may_rank = desk.may_rank(passage.id)
        rows = learnt(desk).candidates(passage, marks, 0, "", may_rank=may_rank)["rows"]
        return [(row["id"], row.get("score")) for row in rows]

    before = offered(trainings[-1])
    for passage in tests[:-1]:
        link(desk, passage, {FANNY: "f2"})
    assert offered(trainings[-1]) == before
    for passage in trainings[:-1]:
        link(desk, passage, {FANNY: "f2"})
    assert offered(trainings[-1])[0] > ("f2", 0.8)
    assert offered(tests[-1]) == [("f1", None), ("f2", None)]
    for passage in (trainings[-1], tests[-1]):
        link(desk, passage, {FANNY: ""})
    learnt(desk)
    waiting = list(desk.waiting.links())
    assert waiting == [tests[-1], trainings[-1]]
    shown = [desk.view(each.id, "links")["annotations"][0] for each in waiting]
    assert [(x.get("link"), x.get("link_is_suggested")) for x in shown] == [
        (None, None),
        ("f2", True),
    ]
    assert any("nobody has linked" in each for each in letters.convert().ledger["reason"])


def test_an_entry_made_in_a_test_passage_is_held_back_until_training_needs_it(letters):
    desk = letters.desk("ann", passages=8)
    (test, *_), (first, second, *_) = drawn(desk, "test"), drawn(desk, "train")
    link(desk, first, {FANNY: "NIL"})
    entry = MadeEntry(kind="person", name="Fanny Wilson", sex="female")
    wilson = decide(learnt(desk), Choice(entry=entry), is_tested=not desk.may_rank(test.id))
    link(desk, test, {FANNY: wilson})
    assert list(desk.waiting.links()) == [first]
    assert "Fanny" in desk.view(first.id, "links")["note"]
    assert not decisions_of(desk.corpus).entries() and converted(letters)[test.text] == ["NIL"]
    gold = all_gold(desk.corpus, letters.convert().docs).passages
    assert [x.annotations[0].link for x in gold if x.text == test.text] == [wilson]
    link(desk, second, {FANNY: wilson})
    assert decisions_of(desk.corpus).entries()[wilson].fields == {"sex": "female"}
    assert converted(letters)[test.text] == [wilson]
    for line in list(desk.linking.decisions.lines):
        deciding.undo(desk.linking, line.id)
    assert list(decisions_of(desk.corpus).entries()) == [wilson]
    merged = entry.model_copy(update={"id": wilson, "same_as": "f1"})
    decide(desk.linking, Choice(entry=merged), is_tested=False)
    assert not decisions_of(desk.corpus).entries() and converted(letters)[test.text] == ["f1"]


def test_names_come_from_training_units_and_always_must_be_said(letters):
    desk = letters.desk("ann", passages=4)
    passage = drawn(desk, "train")[0]
    link(desk, passage, {MARIA: "m"})
    texts = sorted(Path("pool").rglob("*.txt"))
    names_on_offer(desk)
    (name,) = desk.workspace.read(Names).names
    roles = desk.store.rounds[0].design.units
    trained = [each for each in texts if roles[each.parent.name][0] == "train"]
    assert name.uncertain == len(trained) - 1 < len(texts) - 1
    assert {roles[each.fields["folder"]][0] for each in name.excerpts} == {"train"}

    linking, always = learnt(desk), [("PER", "Fanny")]
    decide(linking, Choice(link="f1", excerpts=name.excerpts[:2]), is_tested=False)
    with pytest.raises(InputError, match="also been linked to 'Fanny Beaufort'"):
        decide(
            linking, Choice(link="f2", excerpts=name.excerpts[2:], always=always), is_tested=False
        )
    assert len(deciding.overview(linking)["names"][0]["excerpts"]) == 3
    gold = all_gold(desk.corpus, letters.convert().docs).passages
    assert sorted(x.link for each in gold for x in each.annotations) == ["f1", "f1", "m"]
    shutil.copytree(ROUNDS / "answers", ROUNDS / "from a colleague")
    decided = decisions_of(desk.corpus)
    assert [x.link for each in decided.documents() for x in each.mentions] == ["f1", "f1"]
    assert not decided.always
    decide(linking, Choice(link="f1", excerpts=name.excerpts[2:], always=always), is_tested=False)
    assert decisions_of(desk.corpus).always == {always[0]: "f1"}
    assert not decisions_of(desk.corpus.changed(split={"fresh_start": 1})).documents()


def test_the_plain_search():
    names = ["Lestock Wilson", "Mr. Wilson", "Mr. Day", "Étienne Dumont", "Anne Wilson"]
    index = Index(Entry(id=name[:5], kind="person", name=name) for name in names)

    def found(name, query=""):
        return [each.name for each in search([index], name, "person", query, 9)[0]]

    assert found("Mr Wilson") == ["Mr. Wilson", "Anne Wilson", "Lestock Wilson"]
    assert found("Mr. L. W.") == ["Lestock Wilson"]
    assert found("Fanny") == [] and found("Fanny", "dum eti") == ["Étienne Dumont"]


def names_on_offer(desk):
    """Pretend that `annotate` has found every "Fanny", and return the excerpts."""
    texts = sorted(Path("pool").rglob("*.txt"))
    rows = [[each.stem, each.as_posix(), "PER", *FANNY, "Fanny"] for each in texts]
    columns = ["document", "file", "label", "start", "end", "text"]
    write_csv(desk.workspace.annotations, columns, rows)
    find_names(desk.workspace)
    return desk.workspace.read(Names).names[0].excerpts


def choose(desk, **choice):
    return decide(learnt(desk), Choice(**choice), is_tested=False)


@contextlib.contextmanager
def in_a_copy(tmp_path_factory):
    """Work in a copy of the project as it is now, whose answers are copied back by `join`."""
    copy = tmp_path_factory.mktemp("copy") / "project"
    shutil.copytree(".", copy)
    with contextlib.chdir(copy):
        yield lambda: shutil.copy(copy / ROUNDS / "answers/by-ben.jsonl", ROUNDS / "answers")


def test_colleagues_who_link_differently_overwrite_nothing(letters, tmp_path_factory):
    ann = letters.desk("ann", passages=4)
    link(ann, drawn(ann, "train")[0], {MARIA: "m"})
    first, second, *_ = names_on_offer(ann)
    wilson, always = MadeEntry(kind="person", name="Fanny Wilson"), [("PER", "Fanny")]
    choose(ann, entry=MadeEntry(kind="person", name="Maria Day"))
    (day,), (making,) = ann.linking.decisions.made, ann.linking.decisions.lines
    passage = drawn(ann, "train")[0]
    choose(ann, link="f1", excerpts=[first, second], always=always)
    made = choose(ann, entry=wilson)
    choose(ann, entry=wilson.model_copy(update={"id": made, "same_as": "f1"}))
    deciding.undo(ann.linking, making.id)
    with in_a_copy(tmp_path_factory) as join:
        shutil.rmtree("rounds/.backup")
        lines = (path := ROUNDS / "answers/by-ann.jsonl").read_text("utf-8").splitlines(True)
        path.write_text("".join(lines[:-4]), "utf-8")  # he copied it before her last four
        names_on_offer(ben := letters.desk("ben"))
        choose(ben, link="?", excerpts=[second])
        choose(ben, link="f2", excerpts=[first], always=always)
        assert choose(ben, entry=wilson) == made
        link(ben, passage, {MARIA: day})
    join()
    ann.refresh()
    decided = decisions_of(ann.corpus)
    assert [x.link for x in decided.excerpts.values()] == ["f1", "f1"] and not decided.always
    assert decided.resolved(made) == "f1" and list(decided.entries()) == [day]
    assert any("linked it differently" in each for each in letters.convert().ledger["reason"])
    dispute = deciding.overview(learnt(ann))["names"][0]
    assert any("ann: Fanny Beaufort · ben: Fanny Edge" in x["said"] for x in dispute["excerpts"])
    choose(ann, link="f2", excerpts=[first, second], always=always)
    decided = decisions_of(ann.corpus)
    assert not decided.disputed and decided.always == {always[0]: "f2"}
    assert [x.link for x in decided.excerpts.values()] == ["f2", "f2"]


def test_an_excerpt_keeps_its_link_in_its_passage_unless_somebody_sees_it(letters):
    ann, ben = letters.desk("ann", passages=8), letters.desk("ben")
    passage = drawn(ann, "train")[0]
    place = {"document": passage.document, "document_key": passage.document_key}
    excerpt = Excerpt(start=0, end=5, label="PER", text="Fanny", **place)
    name = Name(
        name="Fanny", is_proposed=False, uncertain=1, mentions=[], ranked=[], excerpts=[excerpt]
    )
    ben.workspace.write(Names(names=[name]))
    choose(ben, link="f2", excerpts=[excerpt])
    assert ben.view(passage.id)["suggestions"] == [
        {"label": "PER", "start": 0, "end": 5, "link": "f2"}
    ]
    ben.keep_draft(Edit(passage=passage.id, annotations=[Mark(label="PER", start=0, end=5)]))
    (shown,) = ben.view(passage.id)["annotations"]
    assert (shown["link"], shown.get("link_is_suggested")) == ("f2", None)
    link(ann, passage, {FANNY: "f1"})  # her page has not heard of it
    ann.refresh()
    assert list(ann.waiting.links()) == [passage]
    assert "ben has linked “Fanny” here to Fanny Edge" in ann.view(passage.id, "links")["note"]
    link(ann, passage, {FANNY: "f1"}, "links")
    assert not list(ann.waiting.links())
    assert [x.link for x in decisions_of(ann.corpus).excerpts.values()] == ["f1"]


@pytest.mark.parametrize(
    ("rows", "stops", "fanny"),
    [
        ("m,Maria Edgeworth\nf1,Fanny Anne Beaufort", False, "f1"),
        ("f2,Fanny Edgeworth\nm,Maria", False, "f1"),
        ("f2,Fanny Beaufort\nf1,Fanny Edgeworth\nm,Maria", True, "f2"),
        ("fb,Fanny Beaufort\nm,Maria", True, "fb"),
        ("f1,Tom Day\nf1,Fanny Beaufort\nm,Maria", True, "f1-2"),
    ],
    ids=["sorted and amended", "deleted", "swapped", "new id", "id twice"],
)
def test_an_edit_of_the_register_gives_no_link_to_another(letters, rows, stops, fanny):
    desk = letters.desk("ann", passages=4)
    passage = drawn(desk, "train")[0]
    learnt(desk)
    link(desk, passage, {FANNY: "f1", MARIA: "m"})
    table = "".join(f"{row},person\n" for row in rows.splitlines())
    Path("register.csv").write_text(f"id,name,kind\n{table}", "utf-8")
    assert len(learnt(desk).changes) == ("Beaufort" not in rows or stops)
    if stops:
        link(desk, passage, {FANNY: "f1"}, "links")  # saving it again confirms nothing
        link(desk, passage, {FANNY: "f1", MARIA: "m"}, "links")
        with pytest.raises(InputError, match="'Fanny Beaufort' was linked as f1"):
            letters.convert()
        choose(desk, changed=[x["changed"] for x in deciding.overview(desk.linking)["changes"]])
        assert not desk.linking.changes
    assert converted(letters)[passage.text] == [fanny, "m"]
    assert desk.view(passage.id)["annotations"][0]["link"] == fanny
