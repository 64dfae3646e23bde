"""The manual's commands on other systems, run on invented files of the names that they use."""

import contextlib
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import spacy
from auditing import strict_counts, write
from helpers import documented, sample_rows

from spacy_fairtrain import Audit
from spacy_fairtrain.cli import main
from spacy_fairtrain.storage.files import read_csv

pytestmark = pytest.mark.slow
WORDS = {"From": "O", "London": "B-LOC", "to": "O", "Fleet": "B-STREET", "Street": "I-STREET"}
WORDS |= {"and": "O", "Newgate": "B-BUILDING"}


def hipe(missed=""):
    lines = ["TOKEN\tNE-COARSE-LIT\tMISC"]
    for n in range(12):
        lines += [
            "",
            f"# hipe2022:document_id = d{n}",
            f"# topres19th:decade = {1800 + n % 2 * 60}",
        ]
        tags = (WORDS | {missed: "O"} if missed else WORDS) | {f"page{n}": "O"}
        lines += [f"{word}\t{tag}\t_" for word, tag in tags.items()]
    return "\n".join(lines)


@pytest.fixture
def files(tmp_path):
    rows = [row | {"id": f"letter-{n}"} for n, row in enumerate(sample_rows(24), 1)]
    texts = [" ".join(row["text"].split()[:10]) for row in rows]
    table = pd.DataFrame({"period": ["early", "late"] * 12, "work": list("abcdef") * 4})
    labelled = pd.DataFrame({"genre": ["sermon", "letter", "letter"] * 200, "author": range(600)})
    contents = {
        "gold.tsv": hipe(),
        "HIPE-2022-v2.1-topres19th-test-en.tsv": hipe(),
        "submission.tsv": hipe("Newgate"),
        "baseline.conll": "".join(
            f"{word} {'B-LOC' if word == 'London' else 'O'}\n"
            for n in range(12)
            for word in (*WORDS, f"page{n}")
        ),
        "letters.jsonl": rows,
        "replies.jsonl": documented("systems.md", "json")[0]
        + "".join(f'{{"id": "{row["id"]}", "entities": []}}\n' for row in rows[1:]),
        "reference.txt": "\n".join(texts),
        "output.txt": "\n".join(text.replace("e", "c") for text in texts),
        "lines.csv": table.to_csv(index=False),
        "texts.csv": table.assign(first=texts, second=texts[::-1], modernised=texts).to_csv(),
        "questions.en": "Where is the house?\nWho wrote this book?\n",
        "questions.de": "Wo ist das Haus?\nWer hat dieses Buch geschrieben?\n",
        "labelled.csv": labelled.assign(
            period=["early", "late"] * 300, checked=labelled["genre"][::5]
        ).to_csv(index=False),
    }
    for name, content in contents.items():
        write(tmp_path / name, content)
    with contextlib.chdir(tmp_path):
        yield


def run(page, number):
    program, *arguments = shlex.split(documented(page, "bash")[number])
    assert program == "fairtrain"
    if "--model" in arguments:
        pytest.importorskip("transformers")
    main(arguments)


def overall(metric):
    return float(
        next(r["value"] for r in read_csv(Path("audit/overall.csv")) if r["metric"] == metric)
    )


def report():
    return Path("audit/report.html").read_text("utf-8")


def test_a_submission_and_a_comparison(files):
    run("systems.md", 3)
    first, second, *_ = read_csv(Path("audit/comparison.csv"))
    assert (float(first["value"]), float(second["difference"])) == pytest.approx((0.8, -0.3))
    assert "baseline" in report() and Path("audit/systems/baseline/report.html").exists()
    run("systems.md", 0)
    assert strict_counts(Audit.from_disk("audit")) == (24, 0, 12)
    assert not Path("audit/comparison.csv").exists()


def test_strings(files):
    run("systems.md", 1)
    assert "not in text" in report() and "Ada Finch" in report()


def test_models_from_the_hub(files):
    run("systems.md", 2)
    assert overall("recall") > 0.6
    run("generation.md", 2)
    assert overall("chrf") > 0.7


def test_generated_text(files):
    run("generation.md", 0)
    assert 0 < overall("cer") < overall("wer") and "character error rate" in report().lower()
    run("generation.md", 1)
    exec(documented("generation.md", "python")[0], names := {})
    assert overall("bleu") == names["audit"].overall["value"][1] == pytest.approx(1)


def test_counts(files):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"id": range(3000), "year": random.integers(1700, 1800, 3000)})
    frame["gender"] = random.choice(["female", "male"], 3000)
    frame["county"] = random.choice(["Kent", "Essex"], 3000)
    chance = (frame["year"] - 1700) / 250 + 0.3 * (frame["gender"] == "female")
    truth = np.where(random.random(3000) < chance, "relief", "roads")
    frame["topic"] = np.where(random.random(3000) < 0.2, "roads", truth)
    frame.to_csv("petitions.csv", index=False)
    run("counts.md", 0)
    sample = pd.read_csv("counts/to-check.csv")
    sample.assign(gold=truth[sample["id"]]).to_csv("counts/to-check.csv", index=False)
    for block in (1, 2, 3):
        run("counts.md", block)
    gap = pd.read_csv("counts/regressions.csv").set_index("term").loc["gender[T.male]"]
    assert gap["low"] < -0.3 < gap["high"] < 0
    assert "Holding year and county equal" in Path("counts/counts.html").read_text("utf-8")
    assert len(read_csv(Path("counts/to-check-2.csv"))) == 400
    exec(documented("counts.md", "python")[0], names := {})
    assert names["counts"]["corrected"][1] == pytest.approx(200, rel=0.02)
    assert names["terms"]["low"][1] < 0 < names["terms"]["high"][1]


def test_a_spacy_pipeline_is_compared_with_a_file(files):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "London"}])
    nlp.to_disk("ruler")
    command = "audit gold.tsv --task ner --predicted baseline.conll --model ruler --output audit"
    main([*command.split(), "--rename-predicted", "GPE=LOC"])
    assert [row["value"] for row in read_csv(Path("audit/comparison.csv"))] == ["0.5", "0.5"]
