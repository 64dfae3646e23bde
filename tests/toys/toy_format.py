"""A format in one file: a first line TOY, and then lines of writer, class and text."""

from spacy_fairtrain.corpus.readers.base import Format
from spacy_fairtrain.corpus.records import Annotation, Record


def read(file, options):
    for number, line in enumerate(list(file.lines())[1:], 2):
        writer, label, text = line.rstrip("\n").split(" ~ ")
        record = Record(f"line {number}", text, file.name, number, meta={"writer": writer})
        if options.wants_classes:
            record.annotations, record.labelled = [Annotation(label)], True
        yield record


FORMATS = [Format(name="toy", read=read, recognise=lambda file: file.head.startswith("TOY"))]
