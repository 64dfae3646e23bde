"""What language models really return: labels in markup, reasoning, refusals and batch files."""

import json
import random

import pandas as pd
import pytest
from auditing import audited, notes, scored, strict_counts, value, write
from helpers import ROOT, one, said
from sklearn.metrics import accuracy_score, f1_score, mean_absolute_error, roc_auc_score

from spacy_fairtrain import InputError, audit_table, corrected_counts
from spacy_fairtrain.config.corpus_file import CorpusFile, validated
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.records import Record
from spacy_fairtrain.predictors.replies.cells import read_cell
from spacy_fairtrain.storage.files import read_csv
from spacy_fairtrain.tasks import get_task
from spacy_fairtrain.text.label_spellings import LabelFolder, numbers_in

LABELS = ["poor relief", "rates", "roads"]
REFUSAL = "I'm sorry, but I cannot tell whether this is about rates."
FORMS = [
    *("{}", "**{}**", "```\n{}\n```", "```{}```", '"{}".', "„{}“", "Label: {}", "**Label:** `{}`"),
    *("Kategorie: {}", "The category is **{}**.", "- {}", "<answer>{}</answer>", '["{}"]'),
    *("{}\n\nThe letter says so.", "Step 1: read it.\nLabel: roads\nFinal answer: {}"),
    *("<think>roads; no, wait\nroads</think>\n{}", "roads?</think>{}", "**{}** - it says so"),
    *('The topic is "{}".', "I would classify this as {}.", "{}. It is not about roads.", "{}</s>"),
    *("Based on the text, the topic is: **{}**", "{} - it says so", "{} (confidence: 0.9)"),
    "{}\nThe second topic is roads",
    "\x1b[1m{}\x1b[0m",
    'Sure:\n```json\n{{"reason": "roads", "topic": "{}"}}\n```',
]


def spoken(label, rng):
    spellings = [label, label.upper(), label.replace(" ", "_"), label.title().replace(" ", "")]
    return rng.choice(FORMS).format(rng.choice(spellings))


@pytest.mark.parametrize("form", FORMS)
def test_a_label_is_found_in_its_markup(form):
    folder, reply = LabelFolder(LABELS), form.format("poor_relief")
    assert folder.one(reply) == "poor relief"
    assert folder.several(reply) == (["poor relief"], [])


def test_a_label_that_is_only_mentioned_or_one_of_two_is_no_answer():
    replies = [REFUSAL, "Not: rates", "rates or roads", "rates\nroads", "<think>\nrates", "rates?"]
    replies += ["Label: weather\nAlternative: rates", "roads: rates", "non-rates", '{"label": "rat']
    replies += [
        "I don't think it is rates",
        "The topic is not rates",
        "rates (or perhaps the roads)",
    ]
    replies += [
        "It is unclear whether this is rates.",
        "The topic is rates or roads",
        "rates - roads",
    ]
    assert [reply for reply in replies if LabelFolder(LABELS).one(reply)] == []


def test_labels_that_the_gold_tells_apart_stay_apart():
    labels = ["A", "A-", "A*", "C", "C++", "-1", "1", "1-5", "15", "re-sign", "resign", "x: A"]
    folder = LabelFolder(labels)
    for form in ("{}", "`{}`", "Label: {}"):
        assert [folder.one(form.format(label)) for label in labels] == labels
    assert [folder.one(reply) for reply in ("re_sign", "A+", "1.5")] == [None] * 3


@pytest.fixture(scope="module")
def frame():
    rng = random.Random(0)
    gold = rng.choices(LABELS, k=60)
    meant = [label if rng.random() < 0.8 else rng.choice(LABELS) for label in gold]
    replies = [spoken(label, rng) for label in meant]
    meant[:4], replies[:4] = ["?"] * 4, [REFUSAL, REFUSAL, REFUSAL, "weather"]
    columns = {"label": gold, "meant": meant, "reply": replies, "half": ["a", "b"] * 30}
    return pd.DataFrame(columns | {"text": [f"Letter {n}." for n in range(60)]})


def test_every_route_of_an_audit_scores_what_the_replies_mean(tmp_path, frame):
    frame.drop(columns="meant").to_csv(gold := tmp_path / "all.csv", index=False)
    replies = write(tmp_path / "p.jsonl", frame[["text", "reply"]][::-1].to_dict("records"))
    (system,) = scored(gold, "--task=textcat", "--predicted", replies)
    for audit in (
        system.audit,
        audit_table(frame, gold="label", predicted="reply", groups=[]),
        audited(gold, "--gold=label", "--predicted=reply", "--rename-predicted=unused=rates"),
        audited(gold, "--gold=label", "--predicted", replies),
    ):
        assert value(audit, "accuracy") == accuracy_score(frame["label"], frame["meant"])
        macro = f1_score(frame["label"], frame["meant"], labels=LABELS, average="macro")
        assert value(audit, "macro_f1") == pytest.approx(macro)
        assert set(audit.overall["label"]) == {"(all)", *LABELS} and audit.calibration.empty
        assert [each.code for each in audit.messages].count("fits_no_label") == 1
        assert all(part in said(audit, "fits_no_label") for part in ("4 pred", "'weather' (1)"))
    system.write_tables(tmp_path)
    assert {row["confidence"] for row in read_csv(tmp_path / "errors.csv")} == {""}
    assert not [name for name in read_csv(tmp_path / "predictions.csv")[0] if "p(" in name]


@pytest.mark.parametrize("option", ["--gold=label", "--label=label"])
def test_of_several_labels_a_made_up_one_is_a_false_hit_and_a_refusal_none(tmp_path, option):
    cells = ["rates;roads", "rates", "roads", "poor relief"]
    replies = ["**Rates**, **roads**", '["rates", "weather"]', REFUSAL, "- poor_relief\n- rates"]
    table = pd.DataFrame({"text": list("abcd"), "label": cells, "llm": replies})
    table.to_csv(tmp_path / "t.csv", index=False)
    audit = audited(tmp_path / "t.csv", "--task=textcat_multilabel", option, "--predicted=llm")
    assert strict_counts(audit) == (4, 2, 1)
    assert set(audit.overall["label"]) == {"(all)", *LABELS}


def test_counts_of_replies_equal_those_of_what_they_mean(frame):
    table = frame.assign(checked=frame["label"].where(frame.index % 2 == 0))
    table["meant"] = table["meant"].replace("?", "")
    clean, raw = (
        corrected_counts(table, gold="checked", predicted=name) for name in ("meant", "reply")
    )
    pd.testing.assert_frame_equal(clean, raw)
    assert raw["raw"].tolist() == [(frame["meant"] == label).sum() for label in LABELS]
    assert "4 prediction(s)" in said(raw.attrs, "fits_no_label")


def test_a_label_that_the_sample_missed_is_counted_unless_the_labels_are_named():
    replies = ["rates", "roads"] * 10 + ["poor_relief", "**poor relief**"] + ["Unknown"] * 3
    table = pd.DataFrame({"pred": replies, "gold": replies[:10] + [""] * 15})
    counts = corrected_counts(table, gold="gold", predicted="pred")
    assert counts["raw"].tolist() == [2, 10, 10]
    named = corrected_counts(table, gold="gold", predicted="pred", labels=["rates", "roads"])
    assert named["label"].tolist() == ["rates", "roads"]
    with pytest.raises(InputError, match="no label 'roads'"):
        corrected_counts(table, gold="gold", predicted="pred", labels=["rates"])


@pytest.mark.parametrize("task", ["textcat", "textcat_multilabel"])
@pytest.mark.parametrize("has_source", [True, False])
def test_unchecked_replies_train_the_labels_that_they_mean(tmp_path, frame, task, has_source):
    rows = frame.drop(index=[] if has_source else [3])
    rows[["text", "reply"]].set_axis(["text", "label"], axis=1).to_csv(tmp_path / "llm.csv")
    keys = {"task": task, "unchecked": str(tmp_path / "llm.csv")}
    if has_source:
        checked = [{"text": f"On {label}.", "label": label} for label in LABELS]
        keys["source"] = str(write(tmp_path / "gold.jsonl", checked))
    conversion = convert(validated(CorpusFile, keys))
    folder, found = LabelFolder(LABELS), {}
    for doc in (doc for doc in conversion.docs if doc.text.startswith("Letter")):
        assert len(doc.cats) == 3
        (found[doc.text],) = (folder.one(label) for label, score in doc.cats.items() if score)
    assert found == dict(zip(frame["text"][4:], frame["meant"][4:], strict=True))
    cautions = [each["reason"] for each in conversion.summary["changes"] if each.get("caution")]
    assert "but I cannot tell" in " ".join(cautions)


def test_one_classes_probability_gives_the_others(tmp_path):
    gold = write(tmp_path / "g.jsonl", [{"text": t, "label": "ab"[t > "q"]} for t in "pqrs"])
    chances = [0.9, 0.3, 0.4, 0.1]
    given = [{"text": t, "cats": {"a": p}} for t, p in zip("pqrs", chances, strict=True)]
    audit = audited(gold, "--task=textcat", "--predicted", write(tmp_path / "p.jsonl", given))
    assert value(audit, "accuracy") == 0.75
    assert value(audit, "auc", "a") == roc_auc_score([1, 1, 0, 0], chances)


def test_a_copy_of_the_gold_is_not_scored_in_the_place_of_the_predictions(tmp_path, frame):
    frame[["text", "label"]].to_csv(tmp_path / "g.csv")
    frame[["text", "label", "meant"]].to_csv(tmp_path / "p.csv")
    with pytest.raises(InputError, match="'meant' holds labels too.*--predicted-field"):
        audited(tmp_path / "g.csv", "--task=textcat", "--predicted", tmp_path / "p.csv")


def test_a_number_is_read_from_a_reply_that_gives_exactly_one():
    replies = [
        "**1820**",
        "Year: 1820.",
        "c. 1820",
        "1820-06",
        '{"year": 1820, "confidence": 0.9}',
        "1</think>1820",
    ]
    assert numbers_in(
        [*replies, "1820-1890", "before 1820", "1820\n1830", REFUSAL], None
    ) == dict.fromkeys(replies, 1820)


@pytest.mark.parametrize("route", ["column", "table", "corpus"])
def test_missing_numbers_stop_the_audit_and_cannot_improve_the_error(tmp_path, route):
    gold = list(range(1800, 1820))
    guess = [year + (1 if n % 10 == 0 else 9) * (-1) ** n for n, year in enumerate(gold)]
    cells = [guess[n] if n % 10 == 0 else [REFUSAL, ""][n % 2] for n in range(20)]
    table = pd.DataFrame({"id": range(20), "text": numbers(gold), "year": gold, "pred": cells})
    table.to_csv(tmp_path / "t.csv", index=False)
    table[["id", "pred"]][:15].to_csv(tmp_path / "p.csv", index=False)
    command = (
        *(tmp_path / "t.csv", "--task=regression"),
        "--label=year" if route == "corpus" else "--gold=year",
        *("--predicted", "pred" if route == "column" else tmp_path / "p.csv"),
    )
    with pytest.raises(InputError, match="18 of 20 predictions are missing.*--missing"):
        audited(*command)
    assert value(audited(*command, "--missing=wrong"), "mae") > mean_absolute_error(gold, guess)
    rest = audited(*command, "--missing=leave_out")
    assert value(rest, "mae") == 1 and "other 2" in said(rest, "missing_left_out")


def numbers(values):
    return [f"Written in {each}." for each in values]


def test_systems_are_compared_on_the_texts_that_all_of_them_answered(tmp_path):
    table = write(tmp_path / "t.csv", "gold,a,b\nx,x,\ny,,x\nx,x,y\ny,y,y\n")
    command = (table, "--gold=gold", "--predicted=a", "--predicted=b")
    assert [value(each.audit, "accuracy") for each in scored(*command)] == [0.75, 0.25]
    systems = scored(*command, "--missing=leave_out")
    assert [value(each.audit, "accuracy") for each in systems] == [1, 0.5]


ADA, BATH = '{"text": "Ada", "label": "PER"}', '{"text": "Bath", "label": "LOC"}'
BOTH = f"[{ADA}, {BATH}]"


def names_in(reply):
    record = Record("a", "", "f")
    read_cell(record, reply, get_task("ner"))
    return None if record.unusable else [each.quote for each in record.annotations]


@pytest.mark.parametrize(
    "reply",
    [
        f"Here are the names [as asked]: {BOTH} I hope that's right [1].",
        f"A draft:\n```json\n[{ADA}]\n```\nWith the town:\n```json\n{BOTH}\n```",
        f"[{ADA}] is too few.</think>{BOTH}",
        f"[THINK][{ADA}][/THINK]{BOTH}\nI would give [] if there were none.",
        f'{BOTH}\nLabels used: ["PER", "LOC"]',
        f"{ADA}\n{BATH}",
        '{"reasoning": "a ] b", "PER": ["Ada"], "LOC": ["Bath"]}',
        "Found: [('Ada', 'PER'), ('Bath', 'LOC')]",
    ],
)
def test_the_last_list_of_a_reply_is_its_answer(reply):
    assert names_in(reply) == ["Ada", "Bath"]


def test_a_draft_never_stands_in_for_an_answer():
    assert names_in(f"<think>{BOTH}</think> []") == []
    for reply in (f"<think>{BOTH}", f"<think>{BOTH}</think>", f"{BOTH}\nBetter:\n{BOTH[:-9]}"):
        assert names_in(reply) is None


CASES = [path.parent for path in sorted((ROOT / "tests/audit-cases").glob("*/expected.json"))]


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if '"predicted"' in (case / "expected.json").read_text("utf-8")],
    ids=lambda case: case.name,
)
def test_cases_of_predictions(case):
    expected = json.loads((case / "expected.json").read_bytes())
    command = (case / expected["input"], "--task", expected["task"])
    command += ("--predicted", case / expected["predicted"])
    if "error_mentions" in expected:
        with pytest.raises(InputError) as error:
            audited(*command)
        assert all(words in str(error.value).lower() for words in expected["error_mentions"])
    else:
        right, false, missed = strict_counts(audited(*command))
        assert expected["counts"] == {
            "right": right,
            "gold": right + missed,
            "predicted": right + false,
        }


def test_a_column_of_a_file_without_a_header_is_named_by_its_number(tmp_path):
    pairs = 'vnd\tund\n"jhr\t"ihr\n\nseyn\tsein\n'
    output = write(tmp_path / "out.txt", 'und\n"ihr\n\nseyn\n')
    command = (write(tmp_path / "gold.txt", pairs), "--task=generation", "--predicted")
    assert value(audited(*command, output, "--gold=2"), "cer") == 1 / 11
    assert value(audited(*command, output, "--gold=1"), "cer") == 2 / 11
    assert value(audited(*command, output, "--format=lines"), "wer") == 0.5
    command = (output, "--task=generation", "--predicted", command[0])
    with pytest.raises(InputError, match="2 columns.*--predicted-field 2"):
        audited(*command)
    assert value(audited(*command, "--predicted-field=2"), "cer") == 1 / 11
    table = write(tmp_path / "gold.csv", "vnd,und\nseyn,sein\n")
    command = (table, "--task=generation", "--gold=2", "--predicted=1")
    assert value(audited(*command), "cer") == 2 / 7


def test_langextract_places_a_name_by_its_interval_if_it_has_one(tmp_path):
    text = "Mr. Pike left Ely for Bath."
    gold = [{"text": text, "spans": [[0, 8, "PER"], [14, 17, "LOC"], [22, 26, "LOC"]]}]
    extractions = [
        {"extraction_class": label, "extraction_text": words, "alignment_status": status}
        | {"char_interval": place and {"start_pos": place[0], "end_pos": place[1]}}
        for label, words, status, place in [
            ("per", "Mister Pike", "match_fuzzy", (0, 8)),
            ("loc", "Ely", None, None),
            ("loc", "York", None, (None, None)),
        ]
    ]
    rows = [{"extractions": extractions, "text": text, "document_id": "doc_1a2b"}]
    files = write(tmp_path / "g.jsonl", gold), write(tmp_path / "p.jsonl", rows)
    assert strict_counts(audited(files[0], "--task=ner", "--predicted", files[1])) == (2, 1, 1)


def test_a_batch_is_paired_by_its_custom_ids_and_a_failed_request_is_wrong(tmp_path):
    def row(number, body, status=200):
        response = body and {"status_code": status, "request_id": "req", "body": body}
        error = None if body else {"code": "batch_expired", "message": "Too late."}
        ids = {"id": f"batch_req_{number}", "custom_id": f"request-{number}"}
        return ids | {"response": response, "error": error}

    def chat(**message):
        return {"choices": [{"index": 0, "message": {"role": "assistant"} | message}]}

    words = {"type": "message", "content": [{"type": "output_text", "text": "rates"}]}
    call = {"function": {"name": "classify", "arguments": '{"label": "rates"}'}}
    rows = [
        row(4, chat(content="**Roads**")),
        row(2, {"choices": [{"text": " roads"}]}),
        row(1, {"output": [{"type": "reasoning", "summary": []}, words]}),
        row(3, chat(content=None, tool_calls=[call])),
        row(5, chat(content=None, refusal="rates")),
    ]
    write(tmp_path / "batch/output.jsonl", rows)
    errors = [row(6, {"error": {"message": "Too long."}}, 400), row(7, None), row(4, None)]
    write(tmp_path / "batch/errors.jsonl", errors)
    cells = "".join(f"{n},{['roads', 'rates'][n % 2]}\n" for n in range(1, 8))
    gold = write(tmp_path / "g.csv", "letter_no,label\n" + cells)
    audit = audited(gold, "--task=textcat", "--predicted", tmp_path / "batch")
    assert one(audit.overall, metric="accuracy", label="(all)")["numerator"] == 4
    assert "('5'): the model refused" in notes(audit) and "('6', '7'): the request" in notes(audit)


def test_reasoning_is_no_part_of_an_answer_or_a_translation(tmp_path):
    table = pd.DataFrame({"question": ["Who?", "What?", "When?"], "context": "Ada wrote it."})
    table["answer"] = ["Ada", "it", "-"]
    table["llm"] = ['<think>it</think>{"answer": "Ada"}', "I see.\nAnswer: it", "<think>Hm"]
    table.to_csv(tmp_path / "t.csv", index=False)
    audit = audited(tmp_path / "t.csv", "--task=qa", "--predicted=llm")
    assert value(audit, "exact_match") == pytest.approx(2 / 3)
    texts = pd.DataFrame({"gold": ["und", "ihr"], "llm": ["<think>vnd?</think>\nund", "ihr"]})
    audit = audit_table(texts, gold="gold", predicted="llm", groups=[], task="generation")
    assert value(audit, "cer") == 0


@pytest.mark.parametrize(
    ("unit", "place"), [("words", (1, 2)), ("bytes", (13, 17)), ("utf16", (7, 11))]
)
def test_offsets_that_count_something_else_stop_until_it_is_named(tmp_path, unit, place):
    gold = [
        {"id": n, "text": f"Öé😀😀 Bath roadside {n}", "spans": [[5, 9, "LOC"]]} for n in range(6)
    ]
    given = {n: [[*place, "LOC"]] for n in range(6)}
    command = (write(tmp_path / "g.jsonl", gold), "--task=ner", "--predicted")
    command += (write(tmp_path / "p.json", given),)
    with pytest.raises(InputError, match="inside a word.*--predicted-offsets"):
        audited(*command)
    assert strict_counts(audited(*command, "--predicted-offsets", unit)) == (6, 0, 0)


def test_a_comparison_of_columns_is_weighted_as_each_audit_is(tmp_path):
    rows = "gold,a,b,sampling_weight\nx,x,y,9\ny,y,y,1\nx,y,x,1\ny,x,y,1\n"
    systems = scored(
        write(tmp_path / "t.csv", rows), "--gold=gold", "--predicted=a", "--predicted=b"
    )
    scores = [each.tally().scores("accuracy").score(("(all)", "(all)")).value for each in systems]
    assert scores == pytest.approx([10 / 12, 3 / 12])


def test_unchecked_numbers_are_read_from_replies(tmp_path):
    replies = ["**1820**", "1790\n\nThe spelling is old.", REFUSAL, 1801]
    rows = [{"text": f"Letter {n}.", "label": reply} for n, reply in enumerate(replies)]
    keys = {"task": "regression", "unchecked": str(write(tmp_path / "llm.jsonl", rows))}
    docs = convert(validated(CorpusFile, keys)).docs
    assert [doc.cats["value"] for doc in docs] == [1820, 1790, 1801]


@pytest.mark.parametrize(
    ("task", "metric"),
    [("textcat", "accuracy"), ("textcat_multilabel", "recall"), ("ner", "recall"), ("qa", "f1")],
)
def test_deleting_and_spoiling_predictions_shrinks_no_denominator(tmp_path, task, metric):
    rng, gold, given = random.Random(0), [], []
    for n in range(12):
        name, label = ("Ada", "Tom")[n % 2], LABELS[n % 2]
        gold.append({"id": n, "text": f"{name} wrote {n}."})
        right = {"ner": [[0, 3, "PER"]], "qa": name}.get(task, label)
        key = {"ner": "spans", "qa": "answer"}.get(task, "label")
        gold[-1] |= {key: right, "question": "Who?"}
        given.append({"id": n, "prediction": right})
    rng.shuffle(given)
    for row, spoilt in zip(given, [None, REFUSAL, "<think>Hm"], strict=False):
        row["prediction"] = spoilt
    files = write(tmp_path / "g.jsonl", gold), write(tmp_path / "p.jsonl", given[:-3])
    audit = audited(files[0], "--task", task, "--predicted", files[1], "--missing=wrong")
    assert value(audit, metric) == 0.5 and "of 12 text(s)" in said(audit, "missing_count_as_wrong")


def test_a_label_with_brackets_is_no_second_class_in_another_spelling():
    replies = [
        "suicide (insane)",
        "SUICIDE_(INSANE)",
        "suicide (insane) - so they say",
        "homicide",
    ] * 5
    table = pd.DataFrame(
        {"pred": replies, "gold": ["suicide (insane)"] * 3 + ["homicide"] + [""] * 16}
    )
    assert corrected_counts(table, gold="gold", predicted="pred")["raw"].tolist() == [5, 15]


def test_predictions_for_a_part_of_the_gold_or_sorted_without_a_key_stop_the_audit(tmp_path, frame):
    frame[["text", "label"]].to_csv(gold := tmp_path / "g.csv", index=False)
    frame[["text", "label"]][:30].to_csv(half := tmp_path / "half.csv", index=False)
    frame[["label"]].sort_values("label").to_csv(keyless := tmp_path / "sorted.csv", index=False)
    with pytest.raises(InputError, match="sorted by their labels"):
        audited(gold, "--gold=label", "--predicted", keyless)
    command = (gold, "--gold=label", "--predicted", half)
    with pytest.raises(InputError, match="30 of 60 predictions are missing.*--missing"):
        audited(*command)
    assert value(audited(*command, "--missing=wrong"), "accuracy") == 0.5
    assert value(audited(*command, "--missing=leave_out"), "accuracy") == 1


def test_the_only_column_of_labels_is_read_whatever_it_is_called(tmp_path, frame):
    frame[["text", "label"]].to_csv(gold := tmp_path / "g.csv", index=False)
    frame[["text", "meant"]].assign(confidence=[0.5, 0.9] * 30).to_csv(tmp_path / "p.csv")
    audit = audited(gold, "--gold=label", "--predicted", tmp_path / "p.csv")
    assert value(audit, "accuracy") == accuracy_score(frame["label"], frame["meant"])
