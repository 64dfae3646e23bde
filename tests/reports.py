"""A report of made-up spans, with names that are hard to show."""

import random

from helpers import span_example

from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.evaluation.held_out import HeldOut
from spacy_fairtrain.evaluation.scoring import evaluate
from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.page import write_report

MARKUP = "</script><img src=x onerror=alert(1)>"
GROUPS = [MARKUP, "$5 & $6_%", "=1+1", "Ἀθῆναι", "القاهرة", "北京", "a very long name " * 9]


def span_report(folder, labels, groups, texts):
    rng, examples = random.Random(0), []
    for number in range(texts):
        gold = [(at, at + 1, rng.choice(labels)) for at in range(0, 20, 2)]
        predicted = [(a, b, rng.choice([label] * 20 + labels[:3])) for a, b, label in gold[3:]]
        predicted += [(2, 5, labels[0]), (19, 20, labels[1])]  # the first spoils two annotations
        meta = {"place": groups[number % len(groups)], "year": str(1800 + number % 70)}
        examples.append(span_example(gold, predicted, **meta))
        examples[-1].reference.user_data |= {"id": f"{MARKUP} {number}", "unit": str(number)}
    corpus = CorpusFile(source="", task="ner", groups=["place", "year"], adjust_for=["year"])
    evaluate([HeldOut(examples, [])], corpus, "book").to_disk(folder)
    return write_report(Facts.from_disk(folder, MARKUP), folder)
