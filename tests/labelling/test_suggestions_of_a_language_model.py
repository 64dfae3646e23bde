import json
from unittest.mock import Mock

import pytest
from annotating import Team
from mock_language_model import entities, serving

from spacy_fairtrain.labelling_app import serve
from spacy_fairtrain.labelling_app.background import Background
from spacy_fairtrain.labelling_app.workspace import Workspace
from spacy_fairtrain.project.run import Run

ANSWERS = {
    "ner": lambda text: entities((text.split()[0], "B")),
    "textcat": lambda _: {"label": "B"},
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving() as server:
        yield server


def team_with(server, task, **settings):
    server.answer, team = ANSWERS[task], Team(task)
    model = {"address": server.address, "model": "mock", **settings}
    team.offer("AB", start="language_model", language_model=model)
    return team


@pytest.mark.parametrize("task", ANSWERS)
def test_a_batch_has_its_suggestions_and_no_test_passage_is_sent(server, task, capsys):
    team, said = team_with(server, task), []
    server.answer = lambda text: said.append(capsys.readouterr().err) or ANSWERS[task](text)
    folder, passages = team.batch()
    train = [each["text"] for each in passages if each["role"] == "train"]
    assert sorted(server.texts) == sorted(train) and 0 < len(train) < len(passages)
    assert f"Sending {len(train)} text(s)" in said[0] and server.address in said[0]
    tasks = json.loads((folder / "batch.json").read_bytes())
    suggested = [x["data"]["text"] for x in tasks if '["B"]' in json.dumps(x.get("predictions"))]
    assert sorted(suggested) == sorted(train)


@pytest.mark.parametrize("task", ANSWERS)
def test_the_page_has_its_suggestions_and_no_test_passage_is_sent(server, task):
    desk = team_with(server, task).desk("Ada", 20)
    views = [desk.view(each.id) for each in desk.waiting.new()]
    for view in views:
        assert {each["label"] for each in view["suggestions"]} == set(
            "" if view["is_test"] else "B"
        )
    train = [view["text"] for view in views if not view["is_test"]]
    assert sorted(server.texts) == sorted(train) and 0 < len(train) < len(views)


def test_the_page_names_the_address_and_the_cap_before_any_job(server, monkeypatch, capsys):
    team_with(server, "ner", max_requests=70)
    workspace, said = Workspace(Run(corpus_name="mine"), "Ada"), []
    workspace.folder.mkdir(parents=True)
    workspace.tally.write_text("of the last start\n")

    def attend(_):
        said.append(" ".join(capsys.readouterr().out.split()))
        raise KeyboardInterrupt

    monkeypatch.setattr(Background, "attend", attend)
    monkeypatch.setattr(serve, "_listening", lambda *_: Mock(getsockname=lambda: ("", 1)))
    monkeypatch.setattr(serve, "signal", Mock())
    monkeypatch.setattr(serve, "gc", Mock())
    serve.serve(workspace.run, "Ada", opens_browser=False)
    assert f"up to 70 text(s) or passage(s) go to mock at {server.address}" in said[0]
    assert not workspace.tally.exists()


@pytest.mark.slow
def test_the_jobs_of_one_page_share_the_cap(server):
    team = team_with(server, "textcat", max_requests=10)
    background = Background(team.desk("Ada"))
    background.workspace.folder.mkdir(parents=True, exist_ok=True)
    for _ in range(2):
        background.drawing.start(10)
        background.drawing.process.wait()
        assert not background.drawing.is_busy()
    assert 0 < len(server.texts) <= 10
    assert f"the cap is 10, of which {len(server.texts)} are used" in " ".join(
        background.problem.split()
    )
