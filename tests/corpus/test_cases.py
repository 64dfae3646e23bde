"""The invented files in cases/, each with its right result in expected.json."""

import contextlib
import json
import random
import shutil

import pytest
import spacy
from helpers import CASES, spans_in

from spacy_fairtrain import InputError, read_corpus
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.settings import Reading

NLP = spacy.blank("xx")
every_case = pytest.mark.parametrize("case", sorted(CASES.iterdir()), ids=lambda case: case.name)


def check(case, path):
    expected = json.loads((case / "expected.json").read_bytes())
    if "error_mentions" in expected:
        with pytest.raises(InputError) as error:
            read_corpus(path, task=expected["task"])
        message = str(error.value).lower().replace(str(case).lower(), "")
        assert all(words.lower() in message for words in expected["error_mentions"]), message
        return
    docs = read_corpus(path, task=expected["task"])
    if "spans" in expected:
        assert spans_in(docs) == expected["spans"]
    if "tags" in expected:
        words = [token for doc in docs for token in doc if not token.is_space]
        assert [[token.text, token.tag_] for token in words] == expected["tags"]
    if "labels" in expected:
        found = [sorted(label for label, has in doc.cats.items() if has) for doc in docs]
        assert found == expected["labels"]
    for name, values in expected.get("groups", {}).items():
        assert [doc.user_data["meta"][name] for doc in docs] == values
    assert read_corpus(path, task=expected["task"], annotated=False)[0].text.strip()


def input_of(case):
    return case / json.loads((case / "expected.json").read_bytes())["input"]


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
    rng, task = random.Random(0), json.loads((case / "expected.json").read_bytes())["task"]
    copy = shutil.copytree(case, tmp_path / "case")
    files = sorted(f for f in copy.rglob("*") if f.is_file() and f.name != "expected.json")
    for _ in range(request.config.getoption("--mangle")):
        file = rng.choice(files)
        whole = file.read_bytes()
        file.write_bytes(mangled(whole, rng))
        with contextlib.suppress(InputError):
            assert convert(Reading(source=str(input_of(copy)), task=task), nlp=NLP).docs
        file.write_bytes(whole)
