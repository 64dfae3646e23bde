"""The page's server: its guards, and the real command with its work in the background."""

import json
import re
import subprocess
import sys
import time
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from helpers import Project, rows_for, small_cnn, write_jsonl

from spacy_fairtrain.labelling.entries import Mark
from spacy_fairtrain.labelling_app.background import Background
from spacy_fairtrain.labelling_app.server import Page, make_app
from spacy_fairtrain.labelling_app.workspace import Suggestions

HOME = "http://127.0.0.1:8123"


@pytest.fixture
def served(team):
    people = team()
    desk = people.desk("ann", passages=8)
    page = Page(desk, Background(desk))
    client = make_app(page).test_client()

    def ask(path, method="GET", token=page.token, **more):
        return client.open(f"/{token}/{path}", base_url=HOME, method=method, **more)

    return people, desk, ask


def test_only_its_own_page_is_answered(served):
    people, _, ask = served
    assert ask("").mimetype == "text/html" and ask("static/main.js").mimetype == "text/javascript"
    view = ask("api/next").json["passage"]
    body = {"passage": view["id"], "annotations": [{"label": "A"}]}
    for wrong in (
        {"token": "guess"},
        {"headers": {"Host": "example.org:8123"}},
        {"headers": {"Origin": "null"}},
    ):
        assert ask("api/next", **wrong).status_code == ask("", **wrong).status_code == 403
        assert ask("api/answers", "POST", json=body, **wrong).status_code == 403
    assert ask("api/answers", "POST", data=json.dumps(body)).status_code == 415
    for path in ("static/../desk.py", "static/..%5Cdesk.py", "static/%2e%2e/desk.py", "pool"):
        assert ask(path).status_code == 404
    for marks in ([], [{"label": "A", "start": 0, "end": 3}], "A"):
        assert ask("api/answers", "POST", json=body | {"annotations": marks}).status_code == 400
    assert not people.store.answers
    assert ask("api/answers", "POST", json=body, headers={"Origin": HOME}).status_code == 200
    assert list(people.store.answers) == [view["text"]]


def test_a_test_passage_never_gets_suggestions(served):
    _, desk, ask = served
    passages = list(desk.waiting.new())
    desk.workspace.write(Suggestions(by_passage={each.id: [Mark(label="A")] for each in passages}))
    views = [ask(f"api/passages/{each.id}").json["passage"] for each in passages]
    assert {(view["is_test"], len(view["suggestions"])) for view in views} == {
        (True, 0),
        (False, 1),
    }


class Running:
    def __init__(self, root):
        command = [sys.executable, "-m", "spacy_fairtrain", "label", "--no-browser"]
        command += ["--corpus", "mine", "--annotator", "Ann"]
        self.process = subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True)
        self.url = re.search(r"http://127\.0\.0\.1:\S+", self.process.stdout.readline())[0]

    def ask(self, path, body=None):
        data = body and json.dumps(body).encode()
        request = Request(f"{self.url}api/{path}", data, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request) as reply:
            return json.load(reply)

    def wait_for(self, path, key):
        for _ in range(1200):
            assert not self.ask("state")["problem"]
            if value := self.ask(path)[key]:
                return value
            time.sleep(0.1)
        raise AssertionError(f"No {key} came.")


@pytest.mark.slow
def test_it_learns_meanwhile_and_a_killed_page_has_lost_nothing(tmp_path):
    rows, project = rows_for("ner", 200), Project(tmp_path)
    write_jsonl(
        tmp_path / "pool.jsonl", [{k: row[k] for k in ("id", "text", "meta")} for row in rows]
    )
    project.keys = {"pool": "pool.jsonl", "task": "ner", "unit": "writer", "groups": ["ocr"]}
    project.edit(rounds={"labels": ["PER", "LOC", "ORG"]}, training=small_cnn("ner", 60))
    gold, page, views = {row["text"]: row["entities"] for row in rows}, Running(tmp_path), []

    def answer():
        views.append(view := page.wait_for("next", "passage"))
        marks = [
            dict(zip(("start", "end", "label"), each, strict=True)) for each in gold[view["text"]]
        ]
        page.ask("answers", {"passage": view["id"], "annotations": marks})

    try:
        for _ in range(30):
            answer()
        score = page.wait_for("state", "score")
        assert score["low"] <= score["value"] <= score["high"] and page.ask("state")["advice"]
        while not views[-1]["suggestions"]:
            answer()
        page.process.kill()
        page.process.wait()
        earlier, page = page.url, Running(tmp_path)
        assert page.url != earlier and page.ask("state")["done"]["own"] == len(views)
    finally:
        page.process.terminate()
        page.process.wait()
    project.run("convert", "split", "train", "evaluate", "report")
    assert project.read("metrics.json")["rounds"]["messages"][0]["command"]["step"] == "label"


def test_the_page_opens_without_waiting_for_spacy(team):
    team().offer("AB", training={"model": "frozen"})
    code = (
        "import sys; from spacy_fairtrain.labelling_app.serve import Desk, Run, Workspace;"
        "Desk(Workspace(Run(corpus_name='mine'), 'ann'));"
        "print(*sorted({'spacy', 'pandas', 'scipy'} & set(sys.modules)))"
    )
    assert not subprocess.check_output([sys.executable, "-c", code]).strip()
