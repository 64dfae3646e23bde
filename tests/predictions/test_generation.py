"""Generated text, beside sacreBLEU, RapidFuzz and published examples."""

import random
import unicodedata

import numpy as np
import pandas as pd
import pytest
import sacrebleu
import spacy
from auditing import audited, scored, value, write
from helpers import one, said, sample_rows
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from spacy.training import Example

from spacy_fairtrain import InputError, audit_examples, audit_table
from spacy_fairtrain.audit.stats.intervals import estimate
from spacy_fairtrain.audit.stats.unit_counts import Cells, Items
from spacy_fairtrain.cli import main
from spacy_fairtrain.storage.files import read_csv
from spacy_fairtrain.tasks import get_task

REFERENCES = [" ".join(row["text"].split()[:14]) for row in sample_rows(24)]


def garbled(texts, seed):
    rng = random.Random(seed)
    return [
        " ".join(rng.choice([word] * 5 + [word[::-1], f"{word} so"]) for word in text.split()[1:])
        for text in texts
    ]


OUTPUTS, SECOND = garbled(REFERENCES, 0), garbled(REFERENCES, 1)


def audit_of(references, outputs, **more):
    frame = pd.DataFrame({"ref": references, "out": outputs, **more})
    gold = ["ref", "second"] if "second" in more else "ref"
    groups = ["half"] if "half" in more else []
    return audit_table(frame, gold=gold, predicted="out", groups=groups, task="generation")


def test_each_group_has_the_scores_of_sacrebleu_and_rapidfuzz():
    audit = audit_of(REFERENCES, OUTPUTS, half=["a", "b"] * 12)
    references, outputs = REFERENCES[1::2], OUTPUTS[1::2]
    words = [[text.split() for text in texts] for texts in (references, outputs)]
    expected = {
        "chrf": sacrebleu.corpus_chrf(outputs, [references]).score / 100,
        "bleu": sacrebleu.corpus_bleu(outputs, [references]).score / 100,
        "cer": sum(map(Levenshtein.distance, references, outputs)) / len("".join(references)),
        "wer": sum(map(Levenshtein.distance, *words)) / sum(map(len, words[0])),
    }
    for metric, score in expected.items():
        row = one(audit.rates, group="b", metric=metric)
        assert row["value"] == pytest.approx(score, abs=1e-12) and row["low"] < score < row["high"]


texts = st.lists(st.sampled_from(["a", "be", "sea", "a,", "Dee"]), max_size=7).map(" ".join)


@pytest.mark.slow
@given(st.lists(st.tuples(texts, texts, texts), min_size=1, max_size=4))
def test_short_empty_and_hopeless_outputs_score_as_in_sacrebleu(rows):
    outputs, first, second = map(list, zip(*rows, strict=True))
    first = [f"{text} a be sea a".strip() for text in first]
    references = [list(filter(None, pair)) for pair in zip(first, second, strict=True)]
    (block,) = get_task("generation").count_texts(references, outputs).blocks
    pooled = {name: values.sum(keepdims=True) for name, values in block.counts.items()}
    streams = [first, [text or None for text in second]]
    for name, peer in (("chrf", sacrebleu.corpus_chrf), ("bleu", sacrebleu.corpus_bleu)):
        assert block.formulas[name](pooled)[0] == pytest.approx(peer(outputs, streams).score / 100)


def test_the_variance_of_bleu_is_that_of_leaving_out_each_unit():
    units = np.arange(24) // 3
    (block,) = get_task("generation").count_texts([[x] for x in REFERENCES], OUTPUTS).blocks
    cells = Cells(Items(np.ones(24), units), np.zeros(24, dtype=int), 1)
    (sample,) = cells.samples(block._replace(metrics=["bleu"]))
    without = [
        sacrebleu.corpus_bleu(
            list(np.array(OUTPUTS)[units != n]), [list(np.array(REFERENCES)[units != n])]
        ).score
        / 100
        for n in range(8)
    ]
    assert estimate(sample).variance[0] == pytest.approx(7 * np.var(without), rel=0.01)


def test_rouge_l_is_that_of_lin_2004_and_reads_any_script():
    outputs = ["Police kill the gunman.", "the gunman kill police"]
    assert value(audit_of(["police killed the gunman"] * 2, outputs), "rouge_l") == (0.75 + 0.5) / 2
    assert value(audit_of(["हिन्दी भाषा", "λόγος ἦν"], ["हिन्दी बोली", "Λόγος"]), "rouge_l") == (
        pytest.approx((1 / 2 + 2 / 3) / 2)
    )


def test_chinese_is_scored_by_its_characters():
    references, outputs = ["我们明天去北京。", "他喜欢读书。"], ["我们今天去北京。", "他喜欢看书。"]
    audit = audit_of(references, outputs)
    expected = sacrebleu.corpus_bleu(outputs, [references], tokenize="zh").score / 100
    assert value(audit, "bleu") == pytest.approx(expected) and value(audit, "wer") == 2 / 14


def test_single_words_get_no_bleu_and_an_accent_is_one_letter_however_stored():
    audit = audit_of(["über", "Teil"], [unicodedata.normalize("NFD", "über"), "Theil"])
    assert value(audit, "cer") == 1 / 8 and "bleu" not in set(audit.overall["metric"])


def test_an_error_rate_can_pass_one_and_is_never_below_zero():
    row = one(audit_of(["ab", "cd", "ef"], ["xxxxxx", "cd", "yyyyy"]).overall, metric="cer")
    assert row["low"] == 0 and row["value"] == pytest.approx(11 / 6) and row["high"] > 2


def test_examples_hold_the_output_and_the_reference():
    nlp = spacy.blank("xx")
    examples = [Example(nlp(a), nlp(b)) for a, b in zip(OUTPUTS, REFERENCES, strict=True)]
    for example, second in zip(examples, SECOND, strict=True):
        example.reference.user_data["references"] = [second]
    ours = audit_examples(examples, task="generation").overall
    pd.testing.assert_frame_equal(ours, audit_of(REFERENCES, OUTPUTS, second=SECOND).overall)


def lines(path, texts):
    return write(path, "\n".join(texts) + "\n")


def test_lines_tables_json_and_folders_give_one_result(tmp_path):
    expected = sacrebleu.corpus_chrf(OUTPUTS, [REFERENCES, SECOND]).score / 100
    numbered = list(enumerate(zip(REFERENCES, SECOND, OUTPUTS, strict=True)))
    for n, (first, second, output) in numbered:
        write(tmp_path / "gold" / f"p{n}.gt.txt", first + "\n")
        write(tmp_path / "second" / f"p{n}.txt", second)
        write(tmp_path / "ocr" / f"p{n}.txt", output)
    frame = pd.DataFrame({"First": REFERENCES, "Second": SECOND, "Mine": OUTPUTS})
    frame.to_csv(tmp_path / "all.csv", sep=";")
    write(tmp_path / "g.jsonl", [{"id": n, "references": row[:2]} for n, row in numbered])
    write(tmp_path / "p.jsonl", [{"id": n, "text": row[2]} for n, row in numbered[::-1]])
    nested = [{"de": {"refs": 2, "mine": row[2]}, "ref": row[:2]} for _, row in numbered]
    write(tmp_path / "nested.jsonl", nested)
    for name, texts in (("one.de", REFERENCES), ("two.de", SECOND), ("mine.de", OUTPUTS)):
        lines(tmp_path / name, [*texts[:5], "", *texts[5:]])
    for command in (
        "@one.de --more-gold @two.de --predicted @mine.de",
        "@gold --more-gold @second --predicted @ocr",
        "@all.csv --gold first --gold second --predicted mine",
        "@g.jsonl --predicted @p.jsonl",
        "@nested.jsonl --predicted de.mine",
    ):
        arguments = (word.replace("@", f"{tmp_path}/") for word in command.split())
        assert value(audited(*arguments, "--task=generation"), "chrf") == pytest.approx(expected)


def test_the_worst_outputs_come_first_with_their_input_and_group(tmp_path):
    outputs = [*REFERENCES[:2], REFERENCES[2] + "!", "", *REFERENCES[4:]]
    (system,) = scored(
        lines(tmp_path / "gold.txt", REFERENCES),
        *("--task=generation", "--predicted", lines(tmp_path / "out.txt", outputs)),
        *("--input", lines(tmp_path / "in.txt", SECOND), "--group=half"),
        *("--metadata", lines(tmp_path / "m.csv", ["Half", *"ab" * 12])),
    )
    system.write_tables(tmp_path)
    worst, other = read_csv(tmp_path / "errors.csv")
    assert (worst["document"], worst["confidence"], worst["group: half"]) == ("line 4", "1", "b")
    assert (worst["gold_text"], worst["context"]) == (REFERENCES[3], SECOND[3])
    assert other["predicted_text"] == outputs[2] and "1 output(s)" in said(
        system.audit, "empty_outputs"
    )


def test_a_lost_line_is_refused_even_if_another_was_added(tmp_path):
    command = (lines(tmp_path / "gold.txt", REFERENCES), "--task=generation", "--predicted")
    shifted = [*OUTPUTS[:9], *OUTPUTS[10:]]
    with pytest.raises(InputError, match="out.txt: There are 23 lines or rows here, and 24 in"):
        audited(*command, lines(tmp_path / "out.txt", shifted))
    with pytest.raises(InputError, match="From line 10 on.*--in-order"):
        audited(*command, lines(tmp_path / "out.txt", [*shifted, "The end"]))
    expected = sacrebleu.corpus_chrf([*shifted, "The end"], [REFERENCES]).score / 100
    audit = audited(*command, tmp_path / "out.txt", "--in-order")
    assert value(audit, "chrf") == pytest.approx(expected)
    messages = audited(*command, lines(tmp_path / "out.txt", OUTPUTS)).messages
    assert {message.severity for message in messages} == {"info"}


def test_two_files_can_be_compared_as_wholes(tmp_path):
    files = write(tmp_path / "gold.txt", "one\ntwo"), write(tmp_path / "ocr.txt", "one two")
    options = ("--task=generation", "--predicted", files[1])
    audit = audited(files[0], *options, "--format=texts", "--predicted-format=texts")
    assert value(audit, "cer") == 1 / 7
    with pytest.raises(InputError, match="Lines of text have no 'year'. Give a table"):
        audited(files[0], *options, "--group=year")


def test_bad_references_are_named():
    with pytest.raises(InputError, match=r"1 row\(s\) are empty \(index 1\)"):
        audit_of(["a", None], ["a", "b"])
    with pytest.raises(InputError, match="the limit is 200,000"):
        audit_of(["a" * 200_001], ["a"])


def test_no_project_is_made_for_generation(tmp_path, capsys):
    source = str(lines(tmp_path / "gold.txt", REFERENCES))
    with pytest.raises(SystemExit):
        main(["init", str(tmp_path / "new"), "--source", source, "--task", "generation"])
    assert "No model can be trained" in capsys.readouterr().err and not (tmp_path / "new").exists()
