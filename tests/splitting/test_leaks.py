"""Whatever is planted in a corpus or a pool, nothing reaches two sets."""

import json
import random
import shutil
from collections import Counter

import pytest
from helpers import Project, write_jsonl
from hypothesis import given, settings
from hypothesis import strategies as st
from invented import excerpt, misread, prose
from spacy.vocab import Vocab

from spacy_fairtrain import InputError, api
from spacy_fairtrain.config.corpus_file import SPLITS
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.splitting.split import make_folds
from spacy_fairtrain.storage.files import read_csv, read_json

FORENAMES = ["Anne-Marie", "Zoë", "Jürgen", "Seán", "Édith"]


def respelt(author, rng):
    forename = FORENAMES[author % 5]
    surname = "O'" + "".join("bdgklmnprs"[int(digit)] + "é" for digit in f"{author:03}").title()
    plain = f"{forename} {surname}".translate(str.maketrans("ëüáÉé-", "euaEe "))
    usual = [f"{forename} {surname}", f"{surname}, {forename}", f"{surname}, {forename}, 1790-1850"]
    return rng.choice([*usual, plain, plain.upper().replace("'", "’")])


def planted(rng, originals, lengths):
    """Rows by many authors. Each names its true author, and the original that it repeats."""
    rows = []
    for origin in range(originals):
        text = prose(rng, rng.choice(lengths))
        words = len(text.split())
        copies = [
            text.upper(),
            misread(text, 0.03, rng),
            excerpt(text, int(0.97 * words), rng),
            misread(excerpt(text, max(40, words // 5), rng), 0.01, rng),
        ]
        for copy in [text, *rng.sample(copies, rng.choice([0, 0, 1]))]:
            author = rng.randrange(2 * originals)
            rows.append({"id": f"t{len(rows)}", "text": copy, "author": respelt(author, rng)})
            rows[-1]["truth"] = [f"text {origin}", f"author {author}"]
    return rng.sample(rows, len(rows))


def written(path, rows, task, rng):
    def gold(row):
        if task == "textcat":
            return {"label": rng.choice("ab")}
        return {"entities": [[0, row["text"].index(" ", 1), "PER"]]}

    keys = ("id", "text", "author", "set")
    return write_jsonl(path, [{k: row[k] for k in keys if k in row} | gold(row) for row in rows])


def in_several(sets, rows):
    """`sets` has the documents' ids by the name of their set."""
    truths, places = {row["id"]: row["truth"] for row in rows}, {}
    for name, ids in sets.items():
        for truth in (truth for each in ids for truth in truths[each]):
            places.setdefault(truth, set()).add(name)
    return [truth for truth, names in places.items() if len(names) > 1]


def ids_of(parts):
    return {name: {doc.user_data["id"] for doc in docs} for name, docs in parts.items()}


def parts_of(sets):
    return {"train": sets.train, "dev": sets.dev, "test": sets.test}


@pytest.mark.parametrize(
    ("task", "lengths"), [("textcat", [60, 60, 400, 3030]), ("ner", [60, 400])]
)
@given(seed=st.integers(0, 10**6))
@settings(max_examples=3)
def test_nothing_planted_in_a_corpus_is_in_two_sets(tmp_path_factory, task, lengths, seed):
    rng = random.Random(seed)
    rows = planted(rng, 30, lengths)
    path = written(tmp_path_factory.mktemp("planted") / "texts.jsonl", rows, task, rng)
    corpus = api.convert(path, task=task, unit="author", unfinished_texts="keep")
    folds = make_folds(corpus.docs, corpus.settings, 3, seed)
    for sets in map(ids_of, (parts_of(api.split(corpus, seed=seed)), *folds)):
        assert sum(map(len, sets.values())) == len(rows)
        assert in_several(sets, rows) == []


def answered(project, number):
    """Answer a round with a span or a class for each passage, and return the offered documents."""
    folder = project.root / "rounds/mine" / f"{number:02}"
    tasks = json.loads((folder / "batch.json").read_bytes())
    for position, task in enumerate(tasks):
        value = {"start": 0, "end": len(task["data"]["text"].split()[0]), "labels": ["a"]}
        if project.keys["task"] == "textcat":
            value = {"choices": ["ab"[position % 2]]}
        task |= {"id": position, "annotations": [{"completed_by": 1, "result": [{"value": value}]}]}
    (folder / "done.json").write_text(json.dumps(tasks))
    return [(p["role"], p["document"]) for p in read_json(folder / "round.json")["passages"]]


def pool_project(root, task="ner", **keys):
    project = Project(root)
    project.keys = {"pool": "pool.jsonl", "task": task, "rounds": {"labels": ["a", "b"]}}
    return project.edit(unfinished_texts="keep", **keys)


def sets_in(project):
    project.run("convert", "split")
    sets = {}
    for row in read_csv(project.data / "splits.csv"):
        sets.setdefault(row["split"], set()).add(row["id"])
    return sets


@pytest.mark.parametrize("task", ["ner", "textcat"])
@given(seed=st.integers(0, 10**6))
@settings(max_examples=2)
def test_nothing_planted_in_a_growing_pool_both_trains_and_tests(tmp_path_factory, task, seed):
    rng, offered = random.Random(seed), []
    rows = planted(rng, 40, [60, 300])
    project = pool_project(tmp_path_factory.mktemp("pool"), task, unit="author")
    for number, present in enumerate((rows[:30], rows), 1):
        written(project.root / "pool.jsonl", present, task, rng)
        project.run("suggest", words=2500, seed=seed)
        offered += answered(project, number)
    roles = {role: {each for r, each in offered if r == role} for role in ("train", "test")}
    assert in_several(roles, rows) == []
    sets = sets_in(project)
    assert in_several(sets, rows) == []
    assert sets["test"] == roles["test"] and sets["train"] | sets["dev"] == roles["train"]


def test_copies_that_earlier_rounds_parted_no_longer_train(tmp_path):
    rng = random.Random(0)
    texts = [prose(rng, 500) for _ in range(10)]
    rows = [
        {"id": f"{n}{copy}", "text": f"{copy} {text}".strip(), "truth": [n]}
        for n, text in enumerate(texts)
        for copy in ("", " - Copy")
    ]
    written(tmp_path / "pool.jsonl", rows, "ner", rng)
    project = pool_project(tmp_path, split={"near_copies": "ignore"})
    project.run("suggest", words=4000)
    answered(project, 1)
    before = sets_in(project)
    after = sets_in(project.edit(split={}))
    assert in_several({"a": before["train"], "b": before["test"]}, rows)
    assert in_several(after, rows) == [] and after["test"] == before["test"]


def write_books(project, books):
    rows = [{"id": name, "text": text} for name, text in books.items()]
    write_jsonl(project.root / "pool.jsonl", rows)


def twelve_books():
    rng = random.Random(0)
    return {f"b{n}": prose(rng, 500) for n in range(12)}


def all_offered_is_used(project, offered):
    project.run("convert", "split")
    sizes = {name: len(read_docs(project.data / f"{name}.spacy", Vocab())) for name in SPLITS}
    roles = Counter(role for role, _ in offered)
    assert (sizes["train"] + sizes["dev"], sizes["test"]) == (roles["train"], roles["test"])


@pytest.mark.parametrize("from_round", [1, 2])
def test_a_volume_of_all_the_books_ties_none_of_them(tmp_path, from_round):
    books, project, offered = twelve_books(), pool_project(tmp_path), []
    for number in (1, 2):
        whole = {"all": "\n\n".join(books.values())} if number >= from_round else {}
        write_books(project, books | whole)
        project.run("suggest", words=1200)
        new = answered(project, number)
        assert {role for role, _ in new} == {"train", "test"}
        offered += new
    assert len(set(offered)) == len({name for _, name in offered} - {"all"})
    all_offered_is_used(project, offered)


@pytest.mark.parametrize("name_of", [lambda n: f"b{(n + 1) % 12}", lambda n: f"new{n}"])
def test_roles_follow_the_texts_when_files_are_renumbered(tmp_path, name_of):
    books, project, offered = twelve_books(), pool_project(tmp_path), []
    renamed = {name_of(n): text for n, text in enumerate(books.values())}
    places = []
    for number, pool in enumerate((books, renamed, renamed), 1):
        write_books(project, pool)
        project.run("suggest", words=500)
        offered += answered(project, number)
        units = read_json(tmp_path / f"rounds/mine/{number:02}/round.json")["design"]["units"]
        places.append({text: units[f"document {name}"] for name, text in pool.items()})
    assert places[0] == places[1] == places[2]
    all_offered_is_used(project, offered)


def test_a_round_outlasts_the_one_before_it_and_is_not_lost_by_its_name(tmp_path):
    project, rounds = pool_project(tmp_path), tmp_path / "rounds/mine"
    write_books(project, twelve_books())
    project.run("suggest", words=300)
    project.run("suggest", words=1200)
    offered = answered(project, 2)
    shutil.rmtree(rounds / "01")
    shutil.copytree(rounds / "02", rounds / "02 - Copy")
    all_offered_is_used(project, offered)
    shutil.rmtree(rounds / "02")
    all_offered_is_used(project, offered)


def given_split(tmp_path, rows, task="textcat", **split):
    source = written(tmp_path / "texts.jsonl", rows, task, random.Random(0))
    keys = {
        "source": str(source),
        "task": task,
        "unit": "author",
        "split": {"column": "set"} | split,
    }
    (tmp_path / "corpus.yml").write_text(json.dumps(keys))
    return api.split(api.convert(corpus_file=tmp_path / "corpus.yml", unfinished_texts="keep"))


def rows_of(sets, words=60):
    rng = random.Random(1)
    return [
        {"id": str(n), "text": prose(rng, words), "author": f"author {n}", "set": name}
        for n, name in enumerate(sets)
    ]


@pytest.mark.parametrize("dev", ["validation", "Train"])
def test_a_given_split_keeps_its_test_set_and_trains_on_no_copy(tmp_path, dev):
    rows = rows_of([*["train"] * 12, dev, dev, "test", "test", "test"])
    rows[0] |= {"text": rows[14]["text"].upper(), "author": rows[14]["author"]}
    rows[1]["text"] = misread(rows[15]["text"], 0.03, random.Random(0))
    rows[12]["text"] += " " + rows[16]["text"] + " " + prose(random.Random(2), 900)
    sets = ids_of(parts_of(given_split(tmp_path, rows)))
    assert sets["test"] == {"14", "15", "16"}
    assert sets["train"] | sets["dev"] == set(map(str, [*range(2, 12), 13]))


def test_of_a_long_page_only_the_reprinted_passages_are_left_out(tmp_path):
    rows, article = rows_of(["train", "train", "dev", "test"], 1500), prose(random.Random(5), 150)
    for row in (rows[0], rows[3]):
        row["text"] = f"{row['text'][:4000]} {article} {row['text'][4000:]}"
    sets = given_split(tmp_path, rows, "ner")
    left = "".join(doc.text for doc in sets.train if doc.user_data["id"] == "0")
    assert article[100:200] not in left and article[-200:-100] not in left
    assert len(left) > 0.5 * len(rows[0]["text"])
    assert article in "".join(doc.text for doc in sets.test)


def test_a_given_split_that_shares_units_stops_until_the_corpus_file_decides(tmp_path):
    rows = rows_of(["train", "train", "train", "dev", "test", "test"])
    rows[0]["author"], rows[4]["author"] = "Brontë, Anne", "Anne Bronte"
    with pytest.raises(
        InputError, match="Anne Bronte.*shared_units: leave_out.*shared_units: keep"
    ):
        given_split(tmp_path, rows)
    for choice, train in (("keep", {"0", "1", "2"}), ("leave_out", {"1", "2"})):
        sets = ids_of(parts_of(given_split(tmp_path, rows, shared_units=choice)))
        assert sets == {"train": train, "dev": {"3"}, "test": {"4", "5"}}


def test_a_notice_in_every_volume_ties_none_and_trains_nothing(tmp_path):
    rng = random.Random(0)
    notice, rows = prose(rng, 30), []
    for volume in range(8):
        for text in (notice, prose(rng, 200), prose(rng, 200)):
            rows.append({"id": str(len(rows)), "text": text, "author": f"author {volume}"})
    path = written(tmp_path / "pages.jsonl", rows, "textcat", rng)
    sets = api.split(api.convert(path, task="textcat", unit="author"))
    assert notice in [doc.text for doc in sets.test]
    assert sets.train and notice not in [doc.text for doc in (*sets.train, *sets.dev)]


def test_overlapping_windows_of_one_text_share_no_words_between_sets(tmp_path):
    rng = random.Random(0)
    words = prose(rng, 6000).split()
    rows = [{"id": str(n), "text": " ".join(words[100 * n : 100 * n + 200])} for n in range(59)]
    sets = api.split(
        api.convert(written(tmp_path / "a.jsonl", rows, "textcat", rng), task="textcat")
    )
    train, test = ({int(doc.user_data["id"]) for doc in docs} for docs in (sets.train, sets.test))
    assert len(train) > 10 and len(test) > 8
    assert not train & {n + step for n in test for step in (-1, 1)}
