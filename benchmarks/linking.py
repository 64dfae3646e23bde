"""How often names are linked to the right entry, with none, 200 or all of the other links known.

    python benchmarks/linking.py [accuracy] [table] [calibration] [missing] [proposals] [speed]

Each of three seeds holds a fifth of the documents out. `--dev` never looks at those: it drops all
three fifths, and holds out folds of the rest. Use it for any change to the linker.
`mitford` is not a built-in corpus. `--mitford` measures it too: see mitford.yml for its files.
"""

import argparse
import random
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean

import numpy as np
from harness import public_corpus, row

from spacy_fairtrain.config.corpus_file import load_corpus_file
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.registers import register_of
from spacy_fairtrain.linking.docs import documents_of
from spacy_fairtrain.linking.linker import Linker
from spacy_fairtrain.linking.lookup import Lookup
from spacy_fairtrain.linking.mentions import Link
from spacy_fairtrain.linking.proposals import propose
from spacy_fairtrain.linking.register import Entry, kind_of
from spacy_fairtrain.schema import NIL
from spacy_fairtrain.standalone import link as command
from spacy_fairtrain.standalone.name_tables import read_names
from spacy_fairtrain.storage.files import read_csv, write_csv

SEEDS = (0, 1, 2)
KNOWN = {"None": 0, "200": 200, "All": None}


class Corpus:
    def __init__(self, name, corpus, docs, is_dev):
        self.name, self.files, self.register = name, corpus.register_files, register_of(corpus)
        self.documents = sorted(documents_of(docs), key=lambda document: document.id)
        ids = [document.id for document in self.documents]
        self.held_out = [set(random.Random(seed).sample(ids, len(ids) // 5)) for seed in SEEDS]
        if is_dev:
            ids = sorted(set(ids).difference(*self.held_out))
            self.documents = [document for document in self.documents if document.id in ids]
            random.Random(0).shuffle(ids)
            self.held_out = [set(ids[fold::4]) for fold in range(4)]

    def splits(self, known, kind="person", register=None, nils=False):
        """Yield the documents to fit on, with `known` links or all, and the held-out ones."""
        register = register or self.register
        for seed, held_out in enumerate(self.held_out):
            documents = [of_kind(document, kind) for document in self.documents]
            train = [document for document in documents if document.id not in held_out]
            places = [
                (document.id, position)
                for document in train
                for position, mention in enumerate(document.mentions)
                if mention.link in (self.register if nils else register)
            ]
            if known is not None:
                places = random.Random(seed).sample(places, min(known, len(places)))
            places = set(places)
            train = [with_links_at(document, places, register) for document in train]
            yield train, [document for document in documents if document.id in held_out]

    def answers(self, linker, train, test):
        """Pair each held-out mention whose entry is in the register with the linker's answer."""
        if train is not None:
            linker.fit(train)
        return [
            (mention, link)
            for document in test
            for mention, link in zip(
                document.mentions, linker.link(document.without_links()), strict=True
            )
            if mention.link in self.register
        ]


def of_kind(document, kind):
    mentions = tuple(each for each in document.mentions if kind_of(each.label) == kind)
    return replace(document, mentions=mentions)


def with_links_at(document, places, register):
    mentions = [
        replace(x, link=(x.link if x.link in register else NIL) * ((document.id, at) in places))
        for at, x in enumerate(document.mentions)
    ]
    return replace(document, mentions=tuple(mentions))


def share_right(answers):
    return mean(mention.link == link.entity for mention, link in answers)


def spread(scores):
    return f"{mean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})"


@cache
def answers_by_seed(corpus, system, kind, known):
    linker = system(corpus.register)
    return [corpus.answers(linker, *each) for each in corpus.splits(known, kind)]


def accuracy(corpora):
    row("Corpus", "Kind", *KNOWN, *(f"Look-up, {name}" for name in KNOWN))
    for kind in ("person", "place"):
        for corpus in corpora:
            scores = [
                list(map(share_right, answers_by_seed(corpus, system, kind, known)))
                for system in (Linker, Lookup)
                for known in KNOWN.values()
            ]
            row(corpus.name, kind, *map(spread, scores[:3]), *map(mean, scores[3:]))


def table(corpora):
    """The same through `fairtrain link`, with no column but document, text, label and entity."""
    command.cross_validated = lambda *_, **__: None  # it is only printed, and takes the longest
    row("Corpus", *KNOWN)
    for corpus in corpora:
        scores = [
            [share_right(through_a_table(corpus, *each)) for each in corpus.splits(known)]
            for known in KNOWN.values()
        ]
        row(corpus.name, *map(spread, scores))


def through_a_table(corpus, train, test):
    documents = [*(document.without_links() for document in test), *train]
    rows = ([each.id, x.text, x.label, x.link] for each in documents for x in each.mentions)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_csv(folder / "names.csv", ["document", "text", "label", "entity"], rows)
        command.link_table(read_names(str(folder / "names.csv")), corpus.files, folder / "out", {})
        links = [Link(each["entity"], each["score"]) for each in read_csv(folder / "out/links.csv")]
    mentions = (mention for document in test for mention in document.mentions)
    return [
        (x, link) for x, link in zip(mentions, links, strict=False) if x.link in corpus.register
    ]


def calibration(corpora):
    row("Corpus", "Known", "Mean score", "Right", "Calibration error", "Right above 0.9", "Of all")
    for corpus in corpora:
        for name, known in KNOWN.items():
            answers = [x for each in answers_by_seed(corpus, Linker, "person", known) for x in each]
            scores = np.array([link.score for _, link in answers])
            right = np.array([mention.link == link.entity for mention, link in answers])
            error = np.abs(np.bincount((10 * scores).astype(int), scores - right)).sum()
            sure = scores > 0.9
            cells = scores.mean(), right.mean(), error / len(right), right[sure].mean(), sure.mean()
            row(corpus.name, name, *map(float, cells))


def missing(corpora):
    """Take a fifth of the entries out of the register. Their mentions should then be NIL."""
    row("Corpus", "Known", "Share NIL", "Precision of NIL", "Recall of NIL", "Accuracy")
    for corpus in corpora:
        gone = set(random.Random(0).sample(sorted(corpus.register), len(corpus.register) // 5))
        register = {key: entry for key, entry in corpus.register.items() if key not in gone}
        linker = Linker(register)
        for name, known, nils in (
            ("None", 0, False),
            ("200, no NIL", 200, False),
            ("200", 200, True),
            ("All", None, True),
        ):
            splits = corpus.splits(known, register=register, nils=nils)
            answers = [x for each in splits for x in corpus.answers(linker, *each)]
            gold = np.array([NIL if x.link in gone else x.link for x, _ in answers])
            said = np.array([link.entity for _, link in answers])
            right = gold == said
            cells = gold == NIL, right[said == NIL], right[gold == NIL], right
            row(corpus.name, name, *(float(each.mean()) for each in cells))


def proposals(corpora):
    """B-cubed precision, recall and F of the groups that are made with no register."""
    row("Corpus", "Proposed: P", "R", "F", "By string: P", "R", "F")
    for corpus in corpora:
        persons = [x for each in corpus.documents for x in of_kind(each, "person").mentions]
        proposed = propose([("person", each.text) for each in persons], {})
        gold = [each for each in persons if each.link in corpus.register]
        groupings = (
            [(proposed.id_of("person", each.text), each.link) for each in gold],
            [(" ".join(each.text.split()), each.link) for each in gold],
        )
        row(corpus.name, *(score for pairs in groupings for score in b_cubed(pairs)))


def b_cubed(pairs):
    both, groups, entries = Counter(pairs), *map(Counter, zip(*pairs, strict=True))
    precision = mean(both[pair] / groups[pair[0]] for pair in pairs)
    recall = mean(both[pair] / entries[pair[1]] for pair in pairs)
    return precision, recall, 2 * precision * recall / (precision + recall)


def speed(corpora):
    """Fill the register up to 100,000 with made-up persons, whose names are like the real ones."""
    row("Corpus", "Entries", "Index and fit, s", "Ratio", "Linking, s", "Ratio", "Accuracy")
    for corpus in corpora[1:2]:
        train, test = next(corpus.splits(None))
        documents, first = [each.without_links() for each in train + test], None
        for register in (corpus.register, filled_up(corpus.register, 100_000)):
            started = time.process_time()
            linker = Linker(register).fit(train)
            fitted = time.process_time()
            for document in documents:
                linker.link(document)
            times = fitted - started, time.process_time() - fitted
            first = first or times
            cells = (x for own, other in zip(times, first, strict=True) for x in (own, own / other))
            right = share_right(corpus.answers(linker, None, test))
            row(corpus.name, f"{len(register):,}", *cells, right)


def filled_up(register, size):
    chance, parts = random.Random(0), defaultdict(list)
    for entry in register.values():
        if entry.kind == "person" and len(words := entry.name.split()) > 1:
            parts["first"].append(words[0])
            parts["last"].append(words[-1])
    filled = dict(register)
    while len(filled) < size:
        one, other = chance.choices(parts["last"], k=2)
        name = (
            f"{chance.choice(parts['first'])} {one[: len(one) // 2 + 1]}{other[len(other) // 2 :]}"
        )
        filled[f"x{len(filled)}"] = Entry(id=f"x{len(filled)}", kind="person", name=name)
    return filled


if __name__ == "__main__":
    parts = {x.__name__: x for x in (accuracy, table, calibration, missing, proposals, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--mitford", action="store_true")
    args = parser.parse_args()
    corpora = [Corpus(name, *public_corpus(name), args.dev) for name in ("sturm", "edgeworth")]
    if args.mitford:
        mitford = load_corpus_file(Path("benchmarks/mitford.yml"))
        corpora.append(Corpus("mitford", mitford, convert(mitford).docs, args.dev))
    for name in args.parts:
        print(f"\n{name}")
        parts[name](corpora)
