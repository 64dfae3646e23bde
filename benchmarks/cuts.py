"""How often a cut between passages falls inside a name, when the cutter sees the text alone.

Give it a folder with copies of the repositories below, each under the name that its path begins
with. Corpora that are not there are skipped.
"""

import sys
from pathlib import Path

from harness import row

from spacy_fairtrain.config.corpus_file import Reading
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.text.cutting import cut_text

SIZES = (100, 200, 800, 2000)
TEI = {"elements": ["persName", "placeName"], "unfinished_texts": "keep", "empty_texts": "keep"}
CORPORA = {
    # Maria-Edgeworth-Letters-Project/me-tei
    "edgeworth": ("edgeworth/Encoded Letters", TEI),
    # digicademy/sturm-exist-app
    "sturm": ("sturm/xml/quellen/01.briefe", TEI),
    # DigitalMitford/DM_Journal_1819-1823
    "mitford": ("mitford/1819-1823MRMJournal.xml", TEI),
    # dbamman/litbank, whose spans are whole noun phrases
    "litbank": ("litbank/entities/brat", {}),
    # hipe-eval/HIPE-2022-data
    "topres19th": ("hipe2022/data/v2.1/topres19th/en", {}),
    "ajmc": ("hipe2022/data/v2.1/ajmc", {}),
}


def read(folder, name):
    path, keys = CORPORA[name]
    records = []
    settings = Reading(source=str(folder / path), task="spancat", **keys)
    convert(settings, cut=False, prepare=records.extend)
    return records


def cuts_inside_spans(records, size):
    """The cuts that fall inside a span, and all cuts. A file's own sentences are ignored too."""
    inside = [
        any(span.start < cut < span.end for span in record.annotations)
        for record in records
        for cut, _ in list(cut_text(record.text, size))[1:]
    ]
    return sum(inside), len(inside)


def main(folder):
    row("corpus", *(f"{size} characters" for size in SIZES))
    for name, (path, _) in CORPORA.items():
        if (folder / path).exists():
            records = read(folder, name)
            counts = (cuts_inside_spans(records, size) for size in SIZES)
            row(name, *(f"{inside} of {cuts:,} ({inside / cuts:.1%})" for inside, cuts in counts))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
