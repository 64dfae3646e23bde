"""Seeded audits of every task, with the awkward data that real corpora have."""

import numpy as np
import pandas as pd
from helpers import VOCAB, span_example
from spacy.tokens import Doc
from spacy.training import Example

from spacy_fairtrain import audit_examples, audit_table
from spacy_fairtrain.audit.findings.below_baseline import without_conclusions
from spacy_fairtrain.messages import Message
from spacy_fairtrain.report.facts import Facts

KINDS = ("binary", "classes", "spans", "numbers", "tags", "multilabel")
LABELS = ["PER", "LOC", "FAC", "ORG"]
WARNING = Message("made_up", "WARNING: 2 text(s) are odd. Set `unit` in the file.", "warning")


def simulated_facts(seed):
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    texts = _texts(rng, 3 if kind in ("spans", "tags") else 30)
    options = {"groups": ["gender", "period"][: rng.integers(1, 3)], "unit": "author"}
    if len(options["groups"]) == 2 and rng.random() < 0.3:
        options["intersections"] = [options["groups"]]
    if rng.random() < 0.3:
        options["adjust_for"] = ["period"]
    if rng.random() < 0.4:
        options["trends"] = ["year"]
    if kind in ("spans", "tags"):
        audit = (_spans if kind == "spans" else _tags)(rng, texts, options)
    else:
        audit = _table(rng, kind, texts, options)
    audit.messages.append(WARNING)
    scores = _baseline(rng, audit)
    if not scores["baseline"]["is_beaten"]:
        audit = without_conclusions(audit)
    return Facts(title="Simulated", audit=audit, scores=scores)


def _texts(rng, per_author):
    """Each text's metadata, and the model's skill on it."""
    authors = rng.choice([1, 4, 9, 20, 40], p=[0.04, 0.08, 0.18, 0.35, 0.35])
    genders = ["male", "female", "unknown", ""]
    shares = rng.dirichlet([8, 5, 0.7, 0.9])
    by_gender, by_period = (rng.choice([0, 0.5, 1.5, 2]) * rng.normal(size=n) for n in (4, 3))
    level, spread, entangled = rng.uniform(0, 2.5), rng.choice([0, 0.3]), rng.random() < 0.4
    rows = []
    for author in range(authors):
        gender = rng.choice(4, p=shares) if author else 0
        mix = np.array([5, 2, 1] if entangled else [1, 1, 1])[:: -1 if gender else 1]
        period = rng.choice(3, p=mix / mix.sum())
        odds = level + by_gender[gender] + by_period[period] + spread * rng.normal()
        odds -= 3 * (rng.random() < 0.03)
        row = {
            "author": f"writer{author}",
            "gender": genders[gender],
            "period": ["early", "middle", "late"][period],
            "year": 1700 + 50 * period + 50 * rng.random(),
            "skill": 1 / (1 + np.exp(-odds)),
        }
        rows += [row] * (2 + int(per_author * rng.lognormal(-0.3, 0.8)))
    return pd.DataFrame(rows)


def _answers(rng, skill, classes):
    """Gold and predicted classes, of which the rarest may be all but never found."""
    shares = np.sort(rng.dirichlet(np.full(classes, rng.choice([1.5, 50]))))[::-1]
    gold = rng.choice(classes, len(skill), p=shares)
    skill = np.where(gold == classes - 1, skill * rng.choice([1, 1, 0.07, 0]), skill)
    wrong = (gold + rng.integers(1, classes, len(skill))) % classes
    return gold, np.where(rng.random(len(skill)) < skill, gold, wrong)


def _table(rng, kind, texts, options):
    skill, task = texts["skill"].to_numpy(), "textcat"
    if kind == "numbers":
        gold, task = rng.normal(50, 10, len(texts)), "regression"
        predicted = gold + 20 * (1.1 - skill) * rng.normal(rng.choice([0, 0.8]), 1, len(texts))
    else:
        answers = _answers(rng, skill, 2 if kind == "binary" else 4)
        gold, predicted = (np.array(LABELS)[each] for each in answers)
        task = "textcat_multilabel" if kind == "multilabel" else task
    frame = texts.assign(gold=gold, predicted=predicted)
    if rng.random() < 0.2:
        frame["sampling_weight"] = rng.choice([1, 3], len(frame))
    if rng.random() < 0.15:
        options["unit"] = "none"
    if kind == "binary" and rng.random() < 0.3:
        options["positive"] = gold[0]
    return audit_table(frame, gold="gold", predicted="predicted", task=task, **options)


def _words(rng, texts, classes):
    """For each text, its metadata and ten gold and predicted classes."""
    answers = _answers(rng, texts["skill"].to_numpy().repeat(10), classes)
    meta = texts.astype(str).to_dict("records")
    return zip(meta, *(each.reshape(-1, 10).tolist() for each in answers), strict=True)


def _spans(rng, texts, options):
    examples = []
    for meta, gold, predicted in _words(rng, texts, 4):
        marked = [(2 * n, 2 * n + 1, LABELS[x]) for n, x in enumerate(gold)]
        given = [(2 * n, 2 * n + 1, LABELS[x]) for n, x in enumerate(predicted)]
        kept = [span for span in given if span in marked or rng.random() < 0.4]
        examples.append(span_example(marked, kept, **meta))

    def role(span):
        return ["king", "maid", "maid", ""][span.start // 2 % 4] if span.label_ == "PER" else None

    return audit_examples(examples, task="ner", mention_groups={"role": role}, **options)


def _tags(rng, texts, options):
    examples = []
    for meta, *sides in _words(rng, texts, 3):
        gold, predicted = (
            Doc(VOCAB, words=["word"] * 10, tags=[LABELS[x] for x in side]) for side in sides
        )
        gold.user_data["meta"] = meta
        examples.append(Example(predicted, gold))
    return audit_examples(examples, task="tagger", **options)


def _baseline(rng, audit):
    """A baseline that is beaten clearly, by a little, or not at all."""
    gain = rng.choice([0.2, 0.02, -0.02, -0.2], p=[0.7, 0.18, 0.06, 0.06])
    change = -gain if audit.task == "regression" else gain
    baseline = {
        "description": "a guess",
        "metric": audit.lead_metric,
        "value": 0.333,
        "gain": {"value": change, "low": change - 0.05, "high": change + 0.05},
        "is_beaten": gain > 0,
    }
    return {"baseline": baseline}
