"""The invented files in cases/, each with its right result in expected.json."""

import contextlib
import json
import random
import shutil

import pytest
import spacy
from helpers import CASES, spans_in

from spacy_fairtrain import InputError, read_corpus, read_texts
from spacy_fairtrain.config.corpus_file import Reading
from spacy_fairtrain.corpus.convert import convert

NLP = spacy.blank("xx")


def expected_of(case):
    return json.loads((case / "expected.json").read_bytes())


# A case with `predicted` is a system's output, and the tests of the audit run it.
READING_CASES = [case for case in sorted(CASES.iterdir()) if "predicted" not in expected_of(case)]
every_case = pytest.mark.parametrize("case", READING_CASES, ids=lambda case: case.name)


def read(path, expected):
    if expected.get("pool"):
        return list(read_texts(path))
    return read_corpus(path, task=expected["task"])


def check(case, path):
    expected = expected_of(case)
    if "error_mentions" in expected:
        with pytest.raises(InputError) as error:
            read(path, expected)
        message = str(error.value).lower().replace(str(case).lower(), "")
        assert all(words.lower() in message for words in expected["error_mentions"]), message
        return
    docs = read(path, expected)
    metas = [doc.meta if expected.get("pool") else doc.user_data["meta"] for doc in docs]
    if "texts" in expected:
        assert [doc.text.strip() for doc in docs] == expected["texts"]
    if "same_folder" in expected:
        folders = [meta["folder"] for meta in metas]
        numbers = expected["same_folder"]
        assert list(map(folders.index, folders)) == list(map(numbers.index, numbers))
    if "spans" in expected:
        assert spans_in(docs) == expected["spans"]
    if "tags" in expected:
        words = [token for doc in docs for token in doc if not token.is_space]
        assert [[token.text, token.tag_] for token in words] == expected["tags"]
    if "labels" in expected:
        found = [sorted(label for label, has in doc.cats.items() if has) for doc in docs]
        assert found == expected["labels"]
    for name, values in expected.get("groups", {}).items():
        assert [meta[name] for meta in metas] == values
    assert read_corpus(path, task=expected["task"], annotated=False)[0].text.strip()


def input_of(case):
    return case / expected_of(case)["input"]


@every_case
def test_case(case):
    check(case, input_of(case))


@every_case
def test_case_in_a_zip(case, tmp_path):
    source = input_of(case)
    folder = shutil.copytree(case, tmp_path / "files", ignore=shutil.ignore_patterns("expected.*"))
    root = folder / source.name if source.is_dir() and source != case else folder
    check(case, shutil.make_archive(tmp_path / source.name, "zip", root))


def mangled(data, rng):
    at, length = rng.randrange(len(data) + 1), rng.choice([1, 1, 3, 20, len(data)])
    junk = [b"", b"\t", b"\n", b'"', b"[", b"null", b"-1", b"9" * 30, b"\xff", b"\0", b"{}", b" "]
    return data[:at] + rng.choice([*junk, data[at : at + length] * 2]) + data[at + length :]


@every_case
def test_a_mangled_file_gives_no_other_error(case, tmp_path, request):
    rng, expected = random.Random(0), expected_of(case)
    copy = shutil.copytree(case, tmp_path / "case")
    files = sorted(f for f in copy.rglob("*") if f.is_file() and f.name != "expected.json")
    for _ in range(request.config.getoption("--mangle")):
        file = rng.choice(files)
        whole = file.read_bytes()
        file.write_bytes(mangled(whole, rng))
        with contextlib.suppress(InputError):
            if expected.get("pool"):
                assert list(read_texts(input_of(copy)))
            else:
                settings = Reading(source=str(input_of(copy)), task=expected["task"])
                assert convert(settings, nlp=NLP).docs
        file.write_bytes(whole)
