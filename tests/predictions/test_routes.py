"""An audit's files and numbers do not depend on how the predictions arrived."""

import json

import pandas as pd
import pytest
import spacy
from auditing import scored, write
from spacy.training import Example

TEXTS = [f"{name} sailed in {n}." for n in range(8) for name in ("Ada", "Tom", "Eve")]
FIELDS = [{"id": f"t{n}", "text": x, "half": "ab"[n % 2]} for n, x in enumerate(TEXTS)]


def files_of(folder, *arguments):
    (system,) = scored(*arguments, "--group=half")
    folder.mkdir()
    system.write_tables(folder)
    system.output.write_tables(folder)
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    metrics = json.loads(files["metrics.json"])
    del metrics["fairness"]["notes"], metrics["fairness"]["messages"]
    files.pop("predictions.jsonl", None)  # a model's own output
    return files | {"metrics.json": metrics}


@pytest.mark.parametrize("task", ["textcat", "textcat_multilabel"])
def test_classes_from_a_column_a_file_and_a_model(tmp_path, task):
    spacy.util.fix_random_seed(0)
    nlp, labels = spacy.blank("en"), ["a", "b", "c"]
    bag = {"@architectures": "spacy.TextCatBOW.v3", "ngram_size": 1, "no_output_layer": False}
    bag |= {"length": 512, "exclusive_classes": task == "textcat"}
    nlp.add_pipe(task, config={"model": bag})
    gold = [labels[n % 3 if n % 5 else 0] for n in range(len(TEXTS))]
    examples = [
        Example.from_dict(nlp.make_doc(text), {"cats": {x: x == own for x in labels}})
        for text, own in zip(TEXTS, gold, strict=True)
    ]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(20):
        nlp.update(examples, sgd=optimizer)
    nlp.to_disk(tmp_path / "model")
    table = pd.DataFrame(FIELDS).assign(label=gold, system=[json.dumps(nlp(x).cats) for x in TEXTS])
    table.to_csv(tmp_path / "gold.csv", index=False)
    rows = [{"id": row.id, "cats": json.loads(row.system)} for row in table[::-1].itertuples()]
    routes = ["--predicted=system", f"--predicted={write(tmp_path / 'p.jsonl', rows)}"]
    routes.append(f"--model={tmp_path / 'model'}")
    by_gold = []
    for option in ("--label=label", "--gold=label"):
        command = (tmp_path / "gold.csv", f"--task={task}", option)
        first, *others = (
            files_of(tmp_path / f"{option}{n}", *command, route) for n, route in enumerate(routes)
        )
        assert others == [first, first] and b"auc" in first["overall.csv"]
        by_gold.append(first)
    for name in ("overall.csv", "rates.csv", "calibration.csv", "confusion.csv"):
        assert by_gold[0][name] == by_gold[1][name]


def test_spans_from_a_file_and_a_model_with_or_without_an_idle_option(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": "PER", "pattern": name} for name in ("Ada", "Tom", "sailed")]
    )
    nlp.to_disk(tmp_path / "model")
    gold = write(tmp_path / "gold.jsonl", [row | {"spans": [[0, 3, "PER"]]} for row in FIELDS])
    model = f"--model={tmp_path / 'model'}"
    routes = [[model], [model, "--labels=PER"], ["--predicted", tmp_path / "0/predictions.jsonl"]]
    first, *others = (
        files_of(tmp_path / str(n), gold, "--task=ner", *x) for n, x in enumerate(routes)
    )
    assert others == [first, first]
    assert first["metrics.json"]["ents_f"] == pytest.approx(2 * 16 / (24 + 40))
