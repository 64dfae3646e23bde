"""Messages are data: a report acts on their codes, also where a release stored only sentences."""

from dataclasses import replace

import pandas as pd
import pytest

from spacy_fairtrain import Audit, audit_table
from spacy_fairtrain.messages import RERUN, Command, Message, dump_messages, load_messages
from spacy_fairtrain.report.advice import with_commands
from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.methods import methods
from spacy_fairtrain.report.summary import summarise
from spacy_fairtrain.storage.files import read_json, write_json
from spacy_fairtrain.storage.upgrade import read_conversion, read_metrics, read_split

SIZES = {name: {"documents": 10, "units": 10} for name in ("train", "dev", "test")}


@pytest.fixture(scope="module")
def audit():
    frame = pd.DataFrame({"gold": [0, 1] * 200, "group": ["a"] * 200 + ["b"] * 200})
    frame["predicted"] = frame["gold"].where(frame.index < 280, 1 - frame["gold"])
    return audit_table(frame, gold="gold", predicted="predicted", groups=["group"])


def facts_with(audit, messages=(), **parts):
    summary = {"sizes": SIZES, "given": True, "unit": "book", **dump_messages(messages)}
    return Facts(title="", audit=audit, scores={}, split=summary, **parts)


def test_an_audit_stores_its_messages_beside_their_sentences(audit, tmp_path):
    messages = [*audit.messages, Message("made_up", "Look.", "warning", Command("suggest", "test"))]
    replace(audit, messages=messages).to_disk(tmp_path)
    again = Audit.from_disk(tmp_path)
    assert again.messages == messages and messages[0].code == "rows_as_units"
    stored = read_json(tmp_path / "metrics.json")["fairness"]["notes"]
    assert stored == again.notes == [messages[0].text, "Look."]


def test_a_reworded_message_has_the_same_effect(audit):
    leak = Message("leak", "Reworded.", "warning", RERUN)
    facts = facts_with(audit, [leak, Message("other", "WARNING: Leak, `crossval`.")])
    facts.command = lambda step: f"run {step}"
    assert facts.warnings == [leak] and summarise(facts).statement.endswith(" Reworded.")
    assert "This split shares units" in methods(facts)
    assert with_commands(facts.split_messages, facts).commands == ("run all",)


def test_the_warnings_come_from_every_stage(audit):
    change = {"count": 1, "kind": "setting", "action": "noted", "reason": "it is idle"}
    facts = facts_with(
        replace(audit, messages=[*audit.messages, Message("of_audit", "", "warning")]),
        [Message("too_rare", ""), Message("set_of_one_class", "", "warning")],
        conversion={"changes": [change | {"caution": True}, change]},
        training={"diagnosis": {"state": "not_learning", "text": ""}},
    )
    codes = [message.code for message in facts.warnings]
    assert codes == ["of_audit", "set_of_one_class", "conversion_change", "not_learning"]


# The sentences below are frozen: they are what earlier releases stored.


@pytest.mark.parametrize(
    ("sentence", "code", "severity", "command"),
    [
        ("Leak: the given split puts identical texts in several sets", "leak", "warning", None),
        ("Leak: the given split is kept, as `shared_units` says", "leak", "warning", RERUN),
        ("With only 2 document(s), runs of", "runs_as_units", "warning", None),
        ("The given split has 3 unit(s) in several sets.", "shared_units_left_out", "info", None),
        ("The given split has no dev set, so one was taken", "unknown", "info", None),
        ("1,200 text(s) or passage(s) are in no set", "copies_left_out", "info", None),
        ("WARNING: a smaller `unit`, or `crossval`.", "unknown", "warning", Command("crossval")),
    ],
)
def test_an_earlier_splits_sentences_become_messages(tmp_path, sentence, code, severity, command):
    write_json(tmp_path / "split.json", {"notes": [sentence]})
    assert load_messages(read_split(tmp_path)) == [Message(code, sentence, severity, command)]


def test_an_earlier_audit_keeps_its_band_and_its_advice(audit, tmp_path):
    stored = audit.to_dict()
    del stored["messages"]
    for finding in stored["findings"]:
        del finding["cites_band"]
    advice = (
        "The next hours are best spent on testing, with `suggest`. The score is least certain for "
        "ocr = very poor, which has 2 more test unit(s). To draw from those, add "
        '`--vars.focus "ocr=very poor"`.'
    )
    write_json(tmp_path / "metrics.json", {"fairness": stored, "rounds": {"advice": advice}})
    assert Audit.from_disk(tmp_path).findings == audit.findings and audit.findings[0].cites_band
    then = load_messages(read_metrics(tmp_path)["rounds"])
    commands = [None, Command("suggest", "ocr=very poor")]
    assert [each.command for each in then] == commands


@pytest.mark.parametrize(("reason", "reviewed"), [("a review added it", True), ("empty", False)])
def test_an_earlier_conversion_tells_of_its_review(tmp_path, reason, reviewed):
    write_json(tmp_path / "conversion.json", {"changes": [{"reason": reason}]})
    assert read_conversion(tmp_path)["reviewed"] is reviewed
