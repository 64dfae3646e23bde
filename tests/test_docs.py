import contextlib
import re
import tomllib

import pytest
import yaml
from helpers import ROOT, documented

from spacy_fairtrain.config.corpus_file import CorpusFile, Training, validated

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.slow
def test_the_python_examples_run(project):
    for code in documented("audit.md", "python") + documented("python.md", "python"):
        with contextlib.chdir(project.root):
            exec(code, names := {})
        assert len(names["audit"].ratios)


def test_the_corpus_file_examples_are_valid():
    names = [f"{page.parent.name}/{page.name}" for page in PAGES[1:]]
    examples = [code for name in names for code in documented(name, "yaml")]
    assert len(examples) > 3
    for code in examples:
        validated(
            CorpusFile, {"source": "", "task": "ner", "groups": ["ocr"]} | yaml.safe_load(code)
        )


def test_every_key_and_registered_name_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    entries = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    fields = CorpusFile.model_fields | Training.model_fields
    names = [field.alias or name for name, field in fields.items()]
    names += [name for group in entries.values() for name in group]
    assert [name for name in names if f"`{name}" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / (path or page.name)).read_text("utf-8")
        headings = [re.sub(r"[^\w -]", "", line) for line in re.findall(r"(?m)^#+ (.*)", text)]
        assert not anchor or anchor in [line.lower().replace(" ", "-") for line in headings]


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\((docs/[^)#]*\.md)", PAGES[0].read_text("utf-8")))
    assert linked == {page.relative_to(ROOT).as_posix() for page in PAGES[1:]}


def test_the_commands_name_steps_and_the_options_that_they_take():
    project = yaml.safe_load((ROOT / "project.yml").read_text("utf-8"))
    scripts = {command["name"]: str(command["script"]) for command in project["commands"]}
    scripts["all"] = "".join(scripts[step] for step in project["workflows"]["all"])
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    commands = re.findall(r"fairtrain run ([a-z]+)([^`#\n]*)", manual)
    assert len(commands) > 20
    for step, options in commands:
        for option in ["--corpus", *re.findall(r"--[a-z-]+", options)]:
            assert f"{option}=" in scripts[step], (step, option)
