"""Each task, format and model has one home, and scripts have one door."""

import ast
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, sample_rows

from spacy_fairtrain import api, tasks
from spacy_fairtrain.corpus import readers
from spacy_fairtrain.storage.files import read_csv

PACKAGE = ROOT / "src" / "spacy_fairtrain"


@pytest.fixture
def toys(tmp_path, monkeypatch):
    """Put one more file into each of the two packages."""
    for package, name in ((tasks, "toy_task.py"), (readers, "toy_format.py")):
        folder = tmp_path / package.__name__
        folder.mkdir()
        shutil.copy(ROOT / "tests" / "toys" / name, folder)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])
    tasks.all_tasks.cache_clear()
    readers.all_formats.cache_clear()
    yield
    tasks.all_tasks.cache_clear()
    readers.all_formats.cache_clear()


def test_a_task_and_a_format_from_one_file_each_run_the_workflow(toys, project):
    rows = sample_rows(120)
    verdicts = ["a" if row["meta"]["genre"] == rows[0]["meta"]["genre"] else "A" for row in rows]
    lines = [
        f"{row['meta']['writer']} ~ {verdict} ~ {' '.join(row['text'].split())}"
        for row, verdict in zip(rows, verdicts, strict=True)
    ]
    (project.root / "assets/mine.toy").write_text("\n".join(["TOY", *lines]), "utf-8")
    project.keys = {"source": "assets/mine.toy", "task": "toy", "unit": "writer"}
    project.edit().run("convert", "split", "train", "evaluate", "report")
    project.run("annotate", input="assets/mine.toy", export="labelstudio")

    metrics = project.read("metrics.json")
    assert metrics["fairness"]["overall"][0]["value"] > 0.8 > 0.5 > metrics["baseline"]["value"]
    assert "always the rarest verdict" in (project.output / "report.html").read_text("utf-8")
    counts = read_csv(project.output / "annotations/counts.csv")
    assert {row["label"]: float(row["corrected"]) for row in counts} == {
        verdict: verdicts.count(verdict) for verdict in "aA"
    }


def branches_on_a_task_name(path):
    """Find comparisons with a task's name, and tables that have one as a key."""
    names = set(tasks.all_tasks())

    def names_a_task(node):
        return any(
            getattr(part, "value", None) in names
            for part in ast.walk(node)
            if isinstance(part, ast.Constant)
        )

    for node in ast.walk(ast.parse(path.read_bytes())):
        keys = filter(None, node.keys) if isinstance(node, ast.Dict) else ()
        is_test = isinstance(node, ast.Compare | ast.MatchValue) and names_a_task(node)
        if is_test or any(map(names_a_task, keys)):
            yield f"{path.relative_to(PACKAGE).as_posix()}:{node.lineno}"


def test_hardly_any_code_outside_tasks_knows_a_task_by_name():
    files = [path for path in PACKAGE.rglob("*.py") if path.parent.name != "tasks"]
    places = [place for path in files for place in branches_on_a_task_name(path)]
    assert len(places) <= 15
    assert not [place for place in places if place.startswith(("audit/", "corpus/", "report/"))]


def reads_of_a_task_level(path):
    """Find `task.level`, however the task is reached. Counts and rows have a `level` too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Attribute) and node.attr == "level":
            is_of_counts = path.relative_to(PACKAGE).parts[0] in ("audit", "report")
            if not is_of_counts or "task" in ast.unparse(node.value):
                yield f"{path.relative_to(PACKAGE).as_posix()}:{node.lineno}"


def test_little_code_outside_tasks_asks_for_a_task_level():
    files = [path for path in PACKAGE.rglob("*.py") if path.parent.name != "tasks"]
    places = [place for path in files for place in reads_of_a_task_level(path)]
    assert len(places) <= 30, places


def test_scripts_import_the_door_alone():
    for path in (ROOT / "scripts").glob("*.py"):
        nodes = ast.walk(ast.parse(path.read_bytes()))
        imports = [
            ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)
        ]
        assert imports == ["from spacy_fairtrain import api"]


def test_the_manual_lists_every_name_behind_the_door():
    manual = (ROOT / "docs/reference/python.md").read_text("utf-8")
    assert [name for name in dir(api) if f"`{name}" not in manual] == []
    assert all(getattr(api, name).__doc__ for name in dir(api))


def test_spacy_starts_without_our_heavy_libraries():
    code = "import spacy, sys; spacy.blank('xx'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "spacy_fairtrain.components.spans" in modules
    assert not {"pandas", "sklearn", "matplotlib", "scipy"} & set(modules)
