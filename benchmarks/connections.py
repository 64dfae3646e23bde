"""Coverage of the intervals for missed and false connections, and for the share of women.

A simulated project has real gold and the real linker, which learns from a random part of the
documents. Its recogniser is simulated: the chance of a miss depends on the person's sex, on the
name and on the document, some boundaries slip, and some capitalised words are false hits.

    python benchmarks/connections.py [sturm] [edgeworth] [mitford]

Only Mitford's register records sex. It is no built-in corpus: see mitford.yml for its files.
"""

import random
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import public_corpus, row
from scipy.special import expit
from spacy.tokens import Span
from spacy.training import Example

from spacy_fairtrain.config.corpus_file import load_corpus_file
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.further_names import further_names_of
from spacy_fairtrain.corpus.registers import register_of
from spacy_fairtrain.estimation.entity_counts import count_by_fields
from spacy_fairtrain.evaluation.connection_errors import connection_rows
from spacy_fairtrain.evaluation.held_out import HeldOut, blank_copy
from spacy_fairtrain.evaluation.link_scores import Linking
from spacy_fairtrain.linking.docs import documents_of, link_docs, link_scores
from spacy_fairtrain.linking.linker import Linker
from spacy_fairtrain.schema import is_person, meta_of, span_key
from spacy_fairtrain.splitting.units import document_key

MODELS = 8
TEST_SETS = 24
"""For each model and size. The share of women, which is slower, gets half as many."""
TRAINING_SHARE = 0.2
TEST_SHARES = (0.05, 0.1, 0.2)
MISSES = (-3.0, -1.8)
"""The log odds of a miss, for a strong recogniser and a weak one. The models take turns."""
FOR_WOMEN, BY_NAME, BY_DOCUMENT = 1.0, 1.0, 0.7
SLIPS, FALSE_HITS = 0.1, 0.01


def recognised(passages, register, odds, of_names, rng):
    of_document = rng.gauss(0, BY_DOCUMENT)
    for gold in passages:
        doc, spans = blank_copy(gold), []
        for name in (span for span in gold.ents if is_person(span.label_)):
            is_woman = sex_of(name.kb_id_, register) == "female"
            if rng.random() > expit(
                odds + FOR_WOMEN * is_woman + of_names[name.text] + of_document
            ):
                slip = len(name) > 1 and rng.random() < SLIPS
                spans.append(Span(doc, name.start + slip, name.end, name.label_))
        for token in gold:
            if token.is_title and not token.ent_type and rng.random() < FALSE_HITS and spans:
                spans.append(Span(doc, token.i, token.i + 1, spans[0].label_))
        doc.set_ents(spans)
        yield Example(doc, gold)


def sex_of(link, register):
    return register[link].fields.get("sex") if link in register else None


def project(documents, register, seed):
    """Return the training passages, and every document's examples with the unseen ones apart."""
    rng = random.Random(seed)
    trained = set(rng.sample(sorted(documents), round(TRAINING_SHARE * len(documents))))
    train = [doc for name in sorted(trained) for doc in documents[name]]
    linker = Linker(register).fit(documents_of(train))
    of_names = defaultdict(lambda: rng.gauss(0, BY_NAME))
    examples = {
        name: list(recognised(passages, register, MISSES[seed % 2], of_names, rng))
        for name, passages in documents.items()
    }
    link_docs(linker, [each.predicted for own in examples.values() for each in own])
    return train, examples, sorted(documents.keys() - trained)


def lost(places, side, other):
    """Count the pairs of one side, and those that the other lacks, without the product's code."""
    sizes = [(len(getattr(x, side)), len(getattr(x, side) & getattr(x, other))) for x in places]
    pairs, kept = (np.array(sizes) * (np.array(sizes) - 1)).sum(axis=0)
    return 1 - kept / pairs


def connection_trials(corpus, register, train, examples, unseen, rng):
    held_out = HeldOut([each for name in unseen for each in examples[name]], train)
    linking = Linking.of([held_out], corpus, register)
    for within in ("document", "passage"):
        places = linking.places(within)
        if within == "passage" and len(places) < 1.5 * len(unseen):
            continue  # most documents are one passage
        for share in TEST_SHARES:
            for _ in range(TEST_SETS):
                size = round(share * len(places) / (1 - TRAINING_SHARE))
                drawn = rng.sample(places, len(places))
                rows = connection_rows(drawn[:size], (), (), register)
                for found, sides in zip(
                    rows, [("gold", "predicted"), ("predicted", "gold")], strict=True
                ):
                    truths = lost(places, *sides), lost(drawn[size:], *sides)
                    key = (within, share, found["metric"])
                    yield key, (size, found["low"], found["high"], *truths)


def stored(examples):
    """Describe a document as `annotate` does."""
    found, links = [], []
    for doc in (example.predicted for example in examples):
        for span in doc.ents:
            start = doc.user_data["offset"] + span.start_char
            found.append([span.label_, start, start + len(span.text), span.text, "", None])
            links.append([span.kb_id_, link_scores(doc)[span_key(span)]])
    gold = [example.reference for example in examples]
    facts = {"key": document_key(gold), "meta": meta_of(gold[0]), "sample": ""}
    return facts | {"words": sum(map(len, gold)), "found": found, "found_links": links}


def share_trials(corpus, register, train, examples, unseen, rng):
    documents, sexes = list(map(stored, examples.values())), defaultdict(list)
    for example in (each for own in examples.values() for each in own):
        names = example.reference.ents
        links = [x.kb_id_ for x in names] + [y.link for x in names for y in further_names_of(x)]
        for sex in filter(None, (sex_of(link, register) for link in links)):
            sexes["(all)"].append(sex == "female")
            sexes[meta_of(example.reference).get(corpus.groups[0])].append(sex == "female")
    for share in TEST_SHARES:
        for _ in range(TEST_SETS // 2):
            size = round(share * len(examples))
            test = [each for name in rng.sample(unseen, size) for each in examples[name]]
            gold = [*train, *(each.reference for each in test)]
            table = count_by_fields(corpus, register, gold, [test], lambda: documents).table
            for found in table[table["value"] == "female"].itertuples():
                if sexes[found.group]:
                    truth = np.mean(sexes[found.group])
                    by = "all texts" if found.group == "(all)" else f"by {found.attribute}"
                    bias = found.raw_share - truth, found.share - truth
                    yield (by, share), (size, found.share_low, found.share_high, truth, *bias)


def coverage(low, high, truth):
    return 100 * float(np.mean((low <= truth + 1e-9) & (truth - 1e-9 <= high)))


def with_interval(trials):
    """Return the columns of the trials that gave an interval, and the per cent that gave none."""
    table = np.array(trials)
    has_one = ~np.isnan(table[:, 1])
    return table[has_one].T, 100 * float(np.mean(~has_one))


def simulated(corpus, docs):
    """Yield each model's trials: those of the connections, and those of the share of women."""
    register = {
        key: replace(entry, fields={"sex": entry.fields.get("sex", "")})
        for key, entry in register_of(corpus).items()
    }
    documents = defaultdict(list)
    for doc in docs:
        doc.user_data["unit"] = doc.user_data["id"]
        documents[doc.user_data["id"]].append(doc)
    sexes = [sex_of(span.kb_id_, register) for doc in docs for span in doc.ents]
    for seed in range(MODELS):
        arguments = (corpus, register, *project(documents, register, seed), random.Random(seed))
        connections = list(connection_trials(*arguments))
        yield connections, list(share_trials(*arguments)) if "female" in sexes else []


def show(name, models):
    connections, shares = defaultdict(list), defaultdict(list)
    for model in models:
        for collected, trials in zip((connections, shares), model, strict=True):
            for key, trial in trials:
                collected[key].append(trial)
    row("corpus", "within", "size", "share", "truth", "coverage", "of the rest", "width", "none")
    for (within, _, metric), trials in connections.items():
        (size, low, high, truth, rest), none = with_interval(trials)
        holds = coverage(low, high, truth), coverage(low, high, rest)
        width = 100 * np.median(high - low)
        row(name, within, int(size[0]), metric, 100 * truth.mean(), *holds, width, none)
    if shares:
        row("women", "test size", "truth", "coverage", "width", "raw bias", "bias", "none")
    for (by, _), trials in sorted(shares.items()):
        (size, low, high, truth, *biases), none = with_interval(trials)
        figures = coverage(low, high, truth), 100 * np.median(high - low)
        row(by, int(size[0]), 100 * truth.mean(), *figures, *(100 * x.mean() for x in biases), none)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("sturm", "edgeworth"):
        if name == "mitford":
            corpus = load_corpus_file(Path("benchmarks/mitford.yml"))
            show(name, simulated(corpus, convert(corpus).docs))
        else:
            show(name, simulated(*public_corpus(name)))
