"""Write the invented sample: python tools/make_sample.py assets/sample.jsonl

Every person, place and firm is made up. One source in five gets OCR damage, which plants a gap.
The writer's gender is drawn independently of the text, so it has none.
"""

import json
import random
import re
import sys
from pathlib import Path

SEED = 1851
WRITERS = 140
SENTENCES = 16
DAMAGE = 0.35

FIRST = (
    "Alice Anne Clara Edith Ellen Hannah Jane Lydia Arthur Daniel Edmund George Henry Isaac John "
    "Peter"
).split()
# Persons and places are built alike, so that the model must know the name: damage hurts that.
NAMES = [
    stem + ending
    for stem in "Bram Cal Col Hal Hol Mar Mel Pen Ram Rus Sel Wen".split()
    for ending in "ton ham well mere cot".split()
]
random.Random(SEED).shuffle(NAMES)
FAMILIES, PLACES = NAMES[::2], NAMES[1::2]
FIRMS = ["{} Bank", "{} Mills", "{} Canal Company"]
# P is a person, L a place O an organisation, X a person or place, and E a sign of the times.
EITHER = [
    "We have heard nothing further from {X} since the spring.",
    "Much was expected of {X} and little of {X}.",
    "There was talk of {X} again.",
    "News of {X} came by {E}.",
    "Nobody speaks of {X} now, or of {X}.",
    "The {E} brought a parcel from {X}.",
    "I often think about {X} and {X}.",
]
SHARED = [
    *EITHER,
    *EITHER,
    "Everything now depends upon the {O}.",
    "They travelled by {E} and were late.",
]
GENRES = {
    "letter": [
        "Pray give my love to {P} and the children.",
        "I hope to see you at {L} before Easter.",
        "Your uncle has left the {O} for good.",
        "Dear {P} is much better.",
    ],
    "notice": [
        "Tenders are invited by the {O} until Friday.",
        "To be let, a dry warehouse at {L}.",
        "Apply in writing to {P} without delay.",
        "The {O} will meet at {L}.",
    ],
    "report": [
        "The magistrate heard {P} on oath.",
        "A fire broke out near {L} on Sunday.",
        "The jury found against the {O}.",
        "Constable {P} gave evidence.",
    ],
}
ERAS = ["packet", "coach", "barge", "steamer", "railway", "telegraph"]
MISREAD = dict(
    zip(
        "abcehilmnorstuwBCGHPRSW",
        "o h e c b 1 I rn u 0 t f l n vv 8 c C II F K s w".split(),
        strict=True,
    )
)


def name(kind, rng):
    if kind == "P":
        return (f"{rng.choice(FIRST)} " if rng.random() < 0.15 else "") + rng.choice(FAMILIES)
    return rng.choice(PLACES) if kind == "L" else rng.choice(FIRMS).format(rng.choice(NAMES))


def source(number, writer, rng):
    genre, year, poor = rng.choice(sorted(GENRES)), rng.randrange(1790, 1880), rng.random() < 0.2
    text, entities = "", []
    for _ in range(SENTENCES):
        template = rng.choice(GENRES[genre] if rng.random() < 0.3 else SHARED) + " "
        for piece in re.split(r"(\{.\})", template):
            kind = piece[1] if piece.startswith("{") else ""
            kind = rng.choice("PL") if kind == "X" else kind
            era = min(5, max(0, round((year - 1797) / 15 + rng.gauss(0, 0.6))))
            words = ERAS[era] if kind == "E" else name(kind, rng) if kind else piece
            if poor:
                words = "".join(MISREAD.get(c, c) if rng.random() < DAMAGE else c for c in words)
            if kind and kind != "E":
                entities.append(
                    [len(text), len(text) + len(words), {"P": "PER", "L": "LOC", "O": "ORG"}[kind]]
                )
            text += words
    meta = {"genre": genre, "year": year, "ocr": "poor" if poor else "good", **writer}
    return {"id": f"invented-{number:03}", "text": text.strip(), "entities": entities, "meta": meta}


def sample():
    rng = random.Random(SEED)
    writers = [
        {"writer": f"writer-{n:03}", "gender": rng.choice(["female", "male"])}
        for n in range(WRITERS)
    ]
    sources = (source(number, writer, rng) for number, writer in enumerate(writers * 2))
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in sources)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(sample().encode())
