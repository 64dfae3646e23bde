"""`fairtrain link`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import pairs_in, section


def add_arguments(parser: ArgumentParser) -> None:
    text = "a table of document, text and label, and of entity where that is known"
    parser.add_argument("names", metavar="NAMES", help=text)
    add, add_repeated = section(parser, "linking")
    add("output", "DIR", "where links.csv and proposed.csv go", type=Path, required=True)
    add_repeated("register", "FILE", "TEI or a table; without one, all entries are proposed")
    add_repeated("kind", "LABEL=KIND", "what a label names: person, place or org")
    add("encoding", None, "the encoding of NAMES, where it is not detected")
    add("sheet", None, "the sheet of NAMES, if it is a workbook")


def run(args: Namespace) -> None:
    kinds = pairs_in(args.kind, "kind")

    from ..standalone.link import link_table
    from ..standalone.name_tables import read_names

    table = read_names(args.names, args.encoding, args.sheet)
    print(link_table(table, args.register, args.output, kinds))
