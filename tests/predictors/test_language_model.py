import json
import threading
import time
from pathlib import Path

import jsonschema
import pytest
from mock_language_model import Http, completion, entities, serving

from spacy_fairtrain.config.language_model import LanguageModelSettings
from spacy_fairtrain.config.validation import validated
from spacy_fairtrain.corpus.codebook import Entry
from spacy_fairtrain.corpus.records import Record
from spacy_fairtrain.errors import InputError
from spacy_fairtrain.predictors.language_model import server as client
from spacy_fairtrain.predictors.language_model.predictor import LanguageModel
from spacy_fairtrain.tasks import get_task

CODEBOOK = {
    "PER": Entry(description="A named person", spellings=["Person"], examples=["Wm. Hale"]),
    "LOC": Entry(),
}
KEY = "made-up-key-0123456789"
AT_ONCE = (("Retry-After-Ms", 1),)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving() as server:
        yield server


def model(server, task="ner", codebook=CODEBOOK, **keys):
    keys = {"address": server.address, "model": "mock"} | keys
    task = get_task(task) if isinstance(task, str) else task
    return LanguageModel(validated(LanguageModelSettings, keys), task, codebook)


def predict(model, *texts):
    return model.predict([Record(str(n), text, "") for n, text in enumerate(texts)])


def marked(text, prediction):
    return [(text[each.start : each.end], each.label) for each in prediction.annotations]


def all_that_is_stored():
    return "".join(path.read_text("utf-8") for path in Path().rglob("*") if path.is_file())


def test_names_are_placed_in_the_text_under_the_codebooks_labels(server):
    text = "😀 Ada left New York for York; ADA wrote on Monday."
    names = [("Ada", "person"), ("York", "LOC"), ("New York", "LOC"), ("Bath", "LOC")]
    server.answer = lambda _: entities(*names, ("Monday", "DATE"))
    (found,) = predict(asked := model(server), text)
    assert marked(text, found) == [("Ada", "PER"), ("New York", "LOC"), ("York", "LOC")]
    assert [each.quote for each in found.not_in_text] == ["Bath"] and not found.unanswered
    assert "'DATE'" in asked.notes()[0].text
    prompt = server.requests[0]["messages"][0]["content"]
    assert "- PER: A named person" in prompt and '"Wm. Hale"' in prompt


@pytest.mark.parametrize(("task", "count"), [("ner", 1), ("spancat", 2)])
def test_only_spancat_keeps_a_name_within_a_name(server, task, count):
    server.answer = lambda _: entities(("Duke of York", "PER"), ("York", "LOC"))
    assert len(predict(model(server, task), "The Duke of York came.")[0].annotations) == count


@pytest.mark.parametrize(
    ("task", "good", "bad"),
    [
        ("ner", entities(("Ada", "PER")), entities(("Ada", "DATE"))),
        ("textcat", {"label": "PER"}, {"label": ["PER"]}),
        ("textcat_multilabel", {"labels": []}, {"labels": ["DATE"]}),
    ],
)
def test_the_schema_allows_only_the_codebooks_labels(server, task, good, bad):
    server.answer = lambda _: good
    assert not predict(model(server, task), "Ada")[0].unanswered
    schema = server.requests[0]["response_format"]["json_schema"]["schema"]
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid(good) and not validator.is_valid(bad)


@pytest.mark.parametrize("task", ["ner", "textcat", "textcat_multilabel"])
@pytest.mark.parametrize(
    "said",
    [
        completion(None, refusal="I cannot help."),
        completion('{"entities": [], "labels": [], "label": "PER"}', "length"),
        completion("", "content_filter"),
        Http({"error": {"code": "content_filter", "message": "Filtered"}}, 400),
        *("", " \n", "{}", "null", "I am sorry, but I cannot annotate this [].", "<think>Ada is"),
        *('{"entities": [{"text": "Ada", "label": "PER"}, {"te', '{"labels": ["PER", "L'),
        *({"error": "No"}, {"entities": None}, {"entities": [[0, 2, "DATE"]]}),
    ],
    ids=str,
)
def test_a_refusal_or_a_broken_reply_is_no_answer_and_is_not_asked_for_again(server, task, said):
    server.answer = lambda _: said
    for _ in range(2):
        (found,) = predict(model(server, task), "Ada came.")
        assert found.unanswered and not found.annotations and not found.answered("Ada came.")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("task", "said", "labels"),
    [
        ("ner", '<think>Hm.</think>```json\n{"entities": []}\n```', []),
        ("ner", '[{"text": "Ada\\ud83d", "label": "PER", "start": 5, "end": 8}]', []),
        ("textcat", "**Person**", ["PER"]),
        ("textcat_multilabel", {"labels": ["LOC", "Person", "PER"]}, ["LOC", "PER"]),
        ("textcat_multilabel", {"labels": []}, []),
    ],
)
def test_a_server_that_ignores_the_schema_is_understood(server, task, said, labels):
    server.answer = lambda _: said
    (found,) = predict(model(server, task), "Ada came.")
    assert [each.label for each in found.annotations] == labels and not found.unanswered


def test_a_long_text_is_sent_whole_in_passages_and_a_refused_one_is_marked(server):
    sentences = [f"Letter {n} went to Bath that morning. " for n in range(30)]
    sentences[12] = f"A secret went to Bath {'and so on ' * 25}that morning. "
    text = "".join(sentences)
    server.answer = lambda part: "No." if "secret" in part else entities(("Bath", "LOC"))
    (found,) = predict(asked := model(server, max_characters=120), text)
    assert max(map(len, server.texts)) <= 120
    assert set(" ".join(server.texts).split()) == set(text.split())
    (gap,) = found.unanswered
    assert "secret" in text[gap.start : gap.end]
    assert marked(text, found) == [("Bath", "LOC")] * (30 - text[gap.start : gap.end].count("Bath"))
    assert found.answered(text) == [(0, gap.start), (gap.end, len(text))]
    assert "passages of up to 120" in asked.methods() and "1 of " in asked.methods()


def test_a_long_text_has_the_class_of_most_of_it_or_all_its_classes(server):
    text = "Ada came to see us that morning. " * 3 + "The town lay quiet that evening. " * 9
    server.answer = lambda part: {"label": "PER" if "Ada" in part else "LOC"}
    for task, labels in (("textcat", ["LOC"]), ("textcat_multilabel", ["LOC", "PER"])):
        (found,) = predict(model(server, task, max_characters=100), text)
        assert [each.label for each in found.annotations] == labels


def test_a_pair_is_sent_as_two_texts_and_never_cut(server):
    asked = model(server, get_task("textcat").with_settings(pairs=True), max_characters=100)
    predict(asked, "one ||| two")
    assert server.texts == ["First text:\none\n\nSecond text:\ntwo"]
    with pytest.raises(InputError, match="cannot be cut"):
        predict(asked, "one " * 30 + "||| two")


def test_nothing_is_paid_for_twice_and_a_run_resumes(server, capsys):
    server.answer = lambda text: Http({"error": "Down"}, 400) if text == "c" else entities()
    with pytest.raises(InputError, match="HTTP 400: Down. The replies so far are kept"):
        predict(model(server), "a", "b", "a", " ", "c", "d")
    assert "Sending 4 text(s) or passage(s), with 4 words, to mock at" in capsys.readouterr().err
    server.answer = lambda _: entities()
    predict(model(server), "a", "b", "c", "d")
    predict(model(server, max_requests=0, parameters={"max_tokens": "9"}), "d", "a")
    assert server.texts == ["a", "b", "c", "c", "d"]

    for path in Path("model-replies").rglob("*.json"):
        path.write_text('{"text": "')
    predict(model(server), "a")
    predict(model(server, model="other"), "a")
    predict(model(server, instructions="Be careful."), "a")
    predict(model(server, codebook=CODEBOOK | {"LOC": Entry(description="A town")}), "a")
    assert server.texts[5:] == ["a"] * 4


def test_a_higher_limit_asks_again_only_for_what_was_cut_off(server):
    server.answer = lambda text: completion(entities(), "length" if text == "long" else "stop")
    predict(model(server), "short", "long")
    predict(
        model(server, parameters={"max_completion_tokens": "9000", "temperature": None}), "long"
    )
    predict(model(server, parameters={"max_tokens": "9000"}), "short", "long")
    assert server.texts == ["short", "long", "long", "long"]
    assert not {"max_tokens", "temperature"} & set(server.requests[2])
    assert server.requests[2]["max_completion_tokens"] == 9000


def test_the_cap_holds_for_a_whole_run_and_nothing_beyond_it_is_begun(server):
    predict(model(server, max_requests=3), "a", "b")
    with pytest.raises(InputError, match="the cap is 3, of which 2 are used.* to 4"):
        predict(model(server, max_requests=3), "a", "c", "d")
    assert server.texts == ["a", "b"]


def test_a_model_that_answers_nothing_is_not_asked_on(server):
    server.answer = lambda _: "I would rather not."
    with pytest.raises(InputError, match="None of 10 replies.*rather not"):
        predict(model(server), *map(str, range(50)))
    assert len(server.requests) == 10


def test_parallel_requests_keep_their_order_and_stop_at_an_error(server):
    together = threading.Barrier(3, timeout=20)

    def answer(text):
        if text in ("1", "2", "3"):
            together.wait()
        return entities((text, "LOC"))

    server.answer, texts = answer, [str(n) for n in range(10, 17)] + ["1", "2", "3"]
    found = predict(model(server, parallel=3), *texts)
    assert [marked(*each) for each in zip(texts, found, strict=True)] == [
        [(x, "LOC")] for x in texts
    ]
    server.answer = lambda text: entities() if text == "a" else Http({}, 400)
    with pytest.raises(InputError, match="HTTP 400"):
        predict(model(server, parallel=3), *"abcdefghijk")
    assert len(server.requests) <= len(texts) + 4


def test_it_waits_as_long_as_the_server_asks_and_then_retries(server):
    said, times = [Http({}, 429, [("Retry-After", 1)]), Http({}, 503, AT_ONCE), entities()], []
    server.answer = lambda _: (times.append(time.monotonic()), said.pop(0))[1]
    assert not predict(model(server), "a")[0].unanswered
    assert len(times) == 3 and times[1] - times[0] >= 0.95


@pytest.mark.parametrize(
    ("said", "tries", "message"),
    [
        (Http({}, 500, AT_ONCE), 6, "HTTP 500.*Try again later"),
        (Http({}, 401), 1, "wants a key.*FAIRTRAIN_KEY_127_0_0_1_"),
        (Http({"error": {"message": "No model"}}, 404), 1, "No model. Check the model's name"),
        (
            Http({"error": {"message": "exceeds the context size"}}, 400),
            1,
            "Lower `max_characters`",
        ),
        (Http({"error": {"message": "No", "param": "temperature"}}, 400), 1, "temperature to null"),
        (Http(b"<html>Log in", headers=[("Content-Type", "text/html")]), 1, "no chat completion"),
        (Http(b"{broken"), 1, "no chat completion"),
        (Http({"error": {"message": "Overloaded"}}), 1, "no chat completion.*Overloaded"),
    ],
)
def test_a_fault_of_the_server_stops_the_run_and_is_not_kept(server, said, tries, message):
    server.answer = lambda _: said
    with pytest.raises(InputError, match=message):
        predict(model(server), "a", "b")
    assert server.texts == ["a"] * tries and not all_that_is_stored()


def test_a_server_that_hangs_up_is_named(server, monkeypatch):
    monkeypatch.setattr(client, "RETRIES", 0)
    server.verify_request = lambda *_: False
    with pytest.raises(InputError, match="cannot be reached"):
        predict(model(server), "a")


@pytest.mark.parametrize("status", [302, 307])
def test_texts_follow_no_redirect_no_proxy_and_no_other_address(server, monkeypatch, status):
    with serving() as other:
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.address)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        server.answer = lambda _: Http(
            {}, status, [("Location", f"{other.address}/chat/completions")]
        )
        with pytest.raises(InputError, match=f"redirects to {other.address}"):
            predict(model(server), "a")
        assert server.texts == ["a"] and not other.texts


def test_a_key_goes_only_to_its_own_server_and_is_stored_and_shown_nowhere(server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "meant-for-another")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Api-Key: meant-for-another")
    monkeypatch.setenv(f"FAIRTRAIN_KEY_127_0_0_1_{server.server_port}", f" {KEY}\n")
    with serving() as other:
        predict(model(other), "a")
        assert "authorization" not in other.headers[0]
    server.answer = lambda text: Http({"error": f"Bad {KEY}"}, int(text)) if text != "a" else KEY
    predict(model(server), "a")
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    assert "meant-for-another" not in json.dumps(server.headers + other.headers)
    for status in ("400", "401"):
        with pytest.raises(InputError) as error:
            predict(model(server), status)
        assert KEY not in str(error.value) + all_that_is_stored()


def test_which_variable_holds_the_key_for_an_address(monkeypatch):
    monkeypatch.setattr(client.os, "environ", {"OPENAI_API_KEY": KEY})
    assert client.key_for("https://api.openai.com/v1") == KEY
    assert not client.key_for("http://api.openai.com/v1")
    assert not client.key_for("https://api.openai.com.example/v1")
    assert (
        client.key_variable("https://llm.my-uni.example/v1") == "FAIRTRAIN_KEY_LLM_MY__UNI_EXAMPLE"
    )
    assert client.key_variable("http://uni.example/v1") == "FAIRTRAIN_KEY_UNI_EXAMPLE_80"


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"address": ""},
        {"address": "localhost:11434"},
        {"address": f"https://me:{KEY}@uni.example/v1"},
        {"address": f"https://uni.example/v1?key={KEY}"},
        {"address": f"https://me:{KEY}/v1"},
        {"address": "https://uni.example", "parameters": {"api_key": KEY}},
        {"address": "https://uni.example", "key": KEY},
    ],
)
def test_settings_without_a_plain_address_or_with_a_key_are_refused(keys):
    with pytest.raises(InputError) as error:
        validated(LanguageModelSettings, {"model": "mock"} | keys)
    assert KEY not in str(error.value)


def test_replies_of_several_models_under_one_name_are_a_warning(server):
    server.answer = lambda text: completion(entities(), model=f"mock-{text}")
    predict(asked := model(server), "1", "2")
    assert asked.notes()[0].severity == "warning" and "mock-1 and mock-2" in asked.methods()
