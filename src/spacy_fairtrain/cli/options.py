"""The options that several commands share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from ..audit.groups import Options

_Add = Callable[..., Any]
_CORPUS_KEYS = (
    *("source", "pool", "task", "lang", "question", "label", "id", "unit", "format", "encoding"),
    *("sheet", "decimal", "layer", "matching", "empty_texts", "unfinished_texts", "divide_at"),
    "codebook",
)


def section(parser: ArgumentParser, title: str) -> tuple[_Add, _Add]:
    """Start a section of the help. Returns functions that add an option, and a repeatable one."""
    group = parser.add_argument_group(title)

    def add(name: str, form: str | None, text: str, **more: Any) -> None:
        if form:
            more["metavar"] = form
        group.add_argument(f"--{name}", help=text, **more)

    return add, partial(add, action="append", default=[])


def add_groups(add: _Add) -> None:
    add("group", "NAME", "an attribute to compare by", action="extend", nargs="+", default=[])
    add("unit", "NAME", "what must stay whole, such as the author; or none")


def add_bins(add: _Add, add_repeated: _Add) -> None:
    add_repeated("bins", "NAME=WIDTH", "bin numbers or dates by a width, or at edges such as 1,5")
    add_repeated("intersect", "NAME,NAME", "also compare the combinations of these attributes")
    add("max-groups", "N", "the most groups of one attribute (default: 50)", type=int, default=50)


def add_files(add: _Add) -> None:
    add("encoding", None, "the files' encoding, where it is not detected")
    add("sheet", None, "the sheet of a workbook")
    add("decimal", "MARK", "the decimal mark, where that is unclear", choices=(".", ","))


def add_corpus(parser: ArgumentParser, title: str) -> _Add:
    add, add_repeated = section(parser, title)
    add_repeated("text", "COLUMN", "the corpus's column of texts; give it twice for pairs of texts")
    add("question", "COLUMN", "for qa, the column of questions")
    add("label", "COLUMN", "the corpus's column of labels")
    add("metadata", "TABLE", "a table with a row for each document")
    add("format", None, "the corpus's format, if it is not detected")
    add("divide-at", "ELEMENT", "the TEI element that holds each of a file's many texts, such as u")
    add("layer", None, "the annotation layer, where a file has several")
    add_files(add)
    for name, texts in (("empty", "with no annotation"), ("unfinished", "annotated in part")):
        add(
            f"{name}-texts",
            None,
            f"what to do with texts {texts}, where a file leaves it in doubt",
            choices=("keep", "leave_out"),
        )
    return add


def corpus_keys(args: Namespace) -> dict[str, Any]:
    keys = {name: getattr(args, name, None) for name in _CORPUS_KEYS}
    keys["text"] = args.text[0] if len(args.text) == 1 else args.text
    keys |= {"groups": args.group, "metadata": args.metadata and {"table": args.metadata}}
    return {key: value for key, value in keys.items() if value}


def group_options(args: Namespace, **more: Any) -> "Options":
    from ..audit.groups import Options

    return Options(
        intersections=[names_in(names) for names in args.intersect],
        bins={name: _bins(value) for name, value in pairs_in(args.bins, "bins").items()},
        max_groups=args.max_groups,
        decimal=args.decimal,
        **more,
    )


def names_in(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def pairs_in(items: list[str], option: str) -> dict[str, str]:
    for item in items:
        if "=" not in item:
            raise InputError(f"--{option} {item!r} has no =.", f"Write --{option} NAME=VALUE.")
    return dict(item.split("=", 1) for item in items)


def _bins(value: str) -> float | list[float]:
    try:
        return [float(edge) for edge in value.split(",") if edge] if "," in value else float(value)
    except ValueError:
        raise InputError(
            f"--bins cannot use {value!r}.",
            "Give a width, as in year=10, or edges, as in year=1850,1900.",
        ) from None
