"""How many planted copies and excerpts are found, and how the time grows with the corpus."""

import random
import time
from unittest.mock import patch

from harness import public_corpus, row

from spacy_fairtrain.copies import shingles
from spacy_fairtrain.copies.near_duplicates import near_copies

PLANTED = 100
NOISE = [(0, 0.02), (0, 0.1), (0.05, 0.05), (0.1, 0.1)]


def documents(name):
    texts = {}
    for doc in public_corpus(name)[1]:
        texts[doc.user_data["id"]] = texts.get(doc.user_data["id"], "") + doc.text
    return list(texts.values())


def misread(text, rate, rng):
    return "".join(rng.choice("abcdefghilmnorstu1 ") if rng.random() < rate else c for c in text)


def excerpt(text, size, rng):
    words = text.split()
    start = rng.randrange(len(words) - size)
    return " ".join(words[start : start + size])


def found(texts, rates, rng, size=None):
    copies = [excerpt(text, size, rng) if size else text for text in texts[:PLANTED]]
    originals = [misread(text, rates[0], rng) for text in texts[:PLANTED]]
    copies = [misread(text, rates[1], rng) for text in copies]
    families = near_copies([*originals, *texts[PLANTED:], *copies])
    return sum(any({n, len(texts) + n} <= set(f) for f in families) for n in range(PLANTED))


def main():
    rng = random.Random(0)
    row("found of 100", *(f"{first:.0%} and {second:.0%}" for first, second in NOISE), "families")
    for name in ("topres19th", "disco", "coroners"):
        texts = documents(name)
        row(name, *(found(texts, rates, rng) for rates in NOISE), len(near_copies(texts)))
    texts = documents("litbank")
    for size in (30, 100, 500):
        counts = (found(texts, rates, rng, size) for rates in NOISE)
        row(f"litbank, {size} words", *counts, len(near_copies(texts)))
    words, seconds = " ".join(texts).split(), []
    for millions, size in ((1, 25), (10, 25), (10, 70), (100, 150), (100, 600)):
        share = (len(words) + PLANTED * size) / (millions * 10**6)
        with patch.object(shingles, "_MOST_SHINGLES", share * shingles._MOST_SHINGLES):
            counts = [found(texts, rates, rng, size) for rates in NOISE]
        row(f"as in {millions} million, {size} words", *counts)
    for count in (2_000, 20_000):
        texts = [" ".join(rng.choices(words, k=200)) for _ in range(count)]
        started = time.process_time()
        near_copies(texts)
        seconds.append(time.process_time() - started)
    row(
        "2,000 and 20,000 texts, s",
        *(f"{s:.1f}" for s in seconds),
        f"{seconds[1] / seconds[0]:.1f}",
    )


if __name__ == "__main__":
    main()
