"""`fairtrain read`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from .options import section


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a file, folder, glob or zip")
    add, _ = section(parser, "what to show")
    add("first", "N", "how many documents to show (default: 3)", type=int, default=3)
    add("output", "PATH", "write all of them: to a .jsonl or .csv file, or a folder", type=Path)
    add_reading(parser)


def add_reading(parser: ArgumentParser) -> None:
    add, _ = section(parser, "reading them")
    add("corpus", "FILE", "a corpus file, whose settings apply", type=Path)
    add("text", "COLUMN", "the column or key of the texts")
    add("id", "COLUMN", "the column or key of the ids")
    add("metadata", "TABLE", "a table with a row for each document")
    add("format", None, "their format, if it is not detected")
    add("encoding", None, "their encoding, if it is not detected")
    add("sheet", None, "the sheet of a workbook")
    add("reading", None, "of a TEI choice (default: editor)", choices=("editor", "source"))
    add("divide-at", "ELEMENT", "the TEI element that holds each of a file's many texts")


def reading_keys(args: Namespace) -> dict[str, Any]:
    names = ("format", "encoding", "text", "id", "sheet", "reading", "divide_at")
    keys = {name: getattr(args, name) for name in names}
    return keys | {"metadata": args.metadata and {"table": args.metadata}}


def run(args: Namespace) -> None:
    from ..standalone.read import preview

    keys = reading_keys(args)
    print(preview(args.path, keys, corpus_file=args.corpus, first=args.first, output=args.output))
