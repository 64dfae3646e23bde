"""The arguments of the command `fairtrain`, and which of them go together."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .errors import InputError
from .tasks import all_tasks, get_task

_Add = Callable[..., Any]


def _section(parser: ArgumentParser, title: str) -> tuple[_Add, _Add]:
    """Start a section of the help. Returns functions that add an option, and a repeatable one."""
    section = parser.add_argument_group(title)

    def add(name: str, form: str | None, text: str, **more: Any) -> None:
        if form:
            more["metavar"] = form
        section.add_argument(f"--{name}", help=text, **more)

    return add, partial(add, action="append", default=[])


def add_init_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    add, add_repeated = _section(parser, "your own corpus")
    trainable = [task.name for task in all_tasks().values() if task.is_trainable]
    add("task", "TASK", ", ".join(trainable), choices=all_tasks())
    add("source", "PATH", "your annotated corpus: a file, folder, glob or zip")
    add("pool", "PATH", "your unannotated texts, to annotate in rounds")
    add("labels", "A,B", "for a pool, the labels to annotate with")
    add("names", "TABLE", "for a pool, a list of names for the first suggestions")
    add("lang", "CODE", "its language, such as en (default: xx, for any)")
    add("mask-names", None, "for whole texts, hide names from the model", action="store_true")
    add_repeated(
        "header",
        "NAME=XPATH",
        "take a field from each TEI header; without it, those that could serve are listed",
    )
    _add_groups(add)
    _add_corpus(parser, "reading it")


def add_read_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a file, folder, glob or zip")
    add, _ = _section(parser, "what to show")
    add("first", "N", "how many documents to show (default: 3)", type=int, default=3)
    add("output", "PATH", "write all of them: to a .jsonl or .csv file, or a folder", type=Path)
    add, _ = _section(parser, "reading them")
    add("corpus", "FILE", "a corpus file, whose settings apply", type=Path)
    add("text", "COLUMN", "the column or key of the texts")
    add("id", "COLUMN", "the column or key of the ids")
    add("metadata", "TABLE", "a table with a row for each document")
    add("format", None, "their format, if it is not detected")
    add("encoding", None, "their encoding, if it is not detected")
    add("sheet", None, "the sheet of a workbook")
    add("reading", None, "of a TEI choice (default: editor)", choices=("editor", "source"))
    add("divide-at", "ELEMENT", "the TEI element that holds each of a file's many texts")


def add_audit_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="GOLD", help="a corpus, a table, or references")
    add, add_repeated = _section(parser, "what to audit")
    add("output", "DIR", "where the report and tables go", type=Path, required=True)
    add("task", "TASK", ", ".join(all_tasks()), choices=all_tasks())
    add_repeated("gold", "COLUMN", "a table's true labels; generation may have several")
    add_repeated("predicted", "FILE_OR_COLUMN", "a system's output; repeat it to compare several")
    add_repeated("model", "NAME_OR_PATH", "a spaCy pipeline or Hugging Face model to run")
    add("metric", "NAME", "the score by which systems are compared (default: the task's main one)")
    add(
        "trained-texts",
        None,
        "what to do with texts that a project's model was trained on (default: leave_out)",
        choices=("keep", "leave_out"),
    )
    add("fail-outside", None, "exit with status 3 if any verdict is outside", action="store_true")

    add, add_repeated = _section(parser, "groups")
    _add_groups(add)
    _add_bins(add, add_repeated)
    add_repeated("reference", "NAME=GROUP", "the group to compare with (default: the largest)")
    add_repeated("trend", "NAME", "look for a drift in the scores along this number or date")
    add_repeated("adjust-for", "NAME", "also compare the groups like with like, holding this equal")
    add("epsilon", None, "the band's lower edge (default: 0.8)", type=float, default=0.8)

    add, add_repeated = _section(parser, "labels")
    add_repeated("rename", "OLD=NEW", "rename a gold label; OLD= leaves it out")
    add_repeated("rename-predicted", "OLD=NEW", "rename a predicted label; OLD= leaves it out")
    add("labels", "A,B", "for spans, score only these labels, on both sides")
    add("positive", "LABEL", "audit this label alone")
    add("matching", None, "when a span is found (default: exact)", choices=("exact", "overlap"))

    add, _ = _section(parser, "reading the predictions")
    add("predicted-field", "NAME", "the column, key or layer that holds them")
    add("predicted-format", "FORMAT", "their format, if it is not detected")
    add(
        "predicted-id", "COLUMN", "their column or key of the ids, if it is not found by its values"
    )
    add("in-order", None, "pair them with the gold row by row, by no key", action="store_true")
    add(
        "missing",
        None,
        "what becomes of a text without one (default: wrong, but many or a number stop the audit)",
        choices=("wrong", "leave_out"),
    )
    add(
        "predicted-offsets",
        None,
        "what their offsets count, if not characters",
        choices=("characters", "utf16", "bytes", "words"),
    )
    add("probability", "COLUMN", "a table's probability of the positive, or the predicted, label")
    add("spans-key", "KEY", "for spancat, a spaCy pipeline's span group (default: sc)")
    add(
        "strings",
        None,
        "mark a name without offsets at every occurrence (default), or once for each listing",
        choices=("everywhere", "once"),
    )

    add, add_repeated = _section(parser, "generated text")
    add_repeated("more-gold", "FILE", "a further reference for each text")
    add("input", "FILE", "the texts that the systems were given")
    add("prompt", "TEXT", "what to put before each text for a --model")
    add("truncate", None, "let a --model read only the start of a long text", action="store_true")

    add = _add_corpus(parser, "reading the gold")
    add("id", "COLUMN", "the column or key of the ids, if it is not found by its values")


def add_count_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="TABLE", help="a row for each text of the whole corpus")
    add, add_repeated = _section(parser, "what to count")
    add("output", "DIR", "where the counts or the sample go", type=Path, required=True)
    add("predicted", "COLUMN", "the system's labels", required=True)
    add("gold", "COLUMN", "the checked labels, empty elsewhere (default: gold)", default="gold")
    add("labels", "A,B", "all the labels, if the checked rows lack some")
    tasks = [task.name for task in all_tasks().values() if task.level == "text" and task.has_labels]
    add("task", "TASK", f"{', '.join(tasks)} (default: textcat)", choices=tasks, default="textcat")
    _add_groups(add)
    _add_bins(add, add_repeated)
    _add_files(add)
    section = parser.add_argument_group("the sample to check")
    section.add_argument("--seed", type=int, default=0, help="for another sample")
    add = section.add_mutually_exclusive_group().add_argument
    add("--draw", type=int, metavar="N", help="draw so many rows at random, and count nothing")
    add("--draw-each", type=int, metavar="N", help="the same, from each group")
    add("--checked", metavar="TABLE", help="the drawn sample, filled in")


def _add_groups(add: _Add) -> None:
    add("group", "NAME", "an attribute to compare by", action="extend", nargs="+", default=[])
    add("unit", "NAME", "what must stay whole, such as the author; or none")


def _add_bins(add: _Add, add_repeated: _Add) -> None:
    add_repeated("bins", "NAME=WIDTH", "bin numbers or dates by a width, or at edges such as 1,5")
    add_repeated("intersect", "NAME,NAME", "also compare the combinations of these attributes")
    add("max-groups", "N", "the most groups of one attribute (default: 50)", type=int, default=50)


def _add_files(add: _Add) -> None:
    add("encoding", None, "the files' encoding, where it is not detected")
    add("sheet", None, "the sheet of a workbook")
    add("decimal", "MARK", "the decimal mark, where that is unclear", choices=(".", ","))


def _add_corpus(parser: ArgumentParser, title: str) -> _Add:
    add, add_repeated = _section(parser, title)
    add_repeated("text", "COLUMN", "the corpus's column of texts; give it twice for pairs of texts")
    add("question", "COLUMN", "for qa, the column of questions")
    add("label", "COLUMN", "the corpus's column of labels")
    add("metadata", "TABLE", "a table with a row for each document")
    add("format", None, "the corpus's format, if it is not detected")
    add("divide-at", "ELEMENT", "the TEI element that holds each of a file's many texts, such as u")
    add("layer", None, "the annotation layer, where a file has several")
    _add_files(add)
    for name, texts in (("empty", "with no annotation"), ("unfinished", "annotated in part")):
        add(
            f"{name}-texts",
            None,
            f"what to do with texts {texts}, where a file leaves it in doubt",
            choices=("keep", "leave_out"),
        )
    return add


def check_audit(args: Namespace) -> None:
    """Refuse an audit that lacks something, or has an option that would be ignored."""
    if not (args.predicted or args.model) or not (args.task or args.gold):
        raise InputError(
            "Give --predicted or --model, with --gold for a table or --task for a corpus."
        )
    task = get_task(args.task or "textcat")
    is_spans, is_written = task.level == "span", not task.is_trainable
    has_classes = task.has_labels and not task.numeric
    # Each option, whether it applies, and what it is for.
    rules = [
        ("gold", task.level == "text", "a table of classes, numbers or texts"),
        ("label", not args.gold, "a corpus, in the place of --gold"),
        (
            "probability",
            args.gold and len(args.predicted) == 1 and not args.model,
            "a table with one --predicted",
        ),
        ("metric", len(args.predicted + args.model) > 1, "comparing several systems"),
        ("labels", is_spans, "spans; for classes, there is --positive"),
        ("positive", has_classes, "tasks with labels"),
        ("rename", task.has_labels, "tasks with labels"),
        ("rename_predicted", has_classes, "tasks with labels"),
        ("strings", is_spans and args.predicted, "spans in a --predicted file"),
        (
            "spans_key",
            is_spans and not task.exclusive and args.model,
            "a --model and the task spancat",
        ),
        ("predicted_field", args.predicted, "a --predicted file"),
        ("predicted_format", args.predicted, "a --predicted file"),
        ("predicted_id", args.predicted and not args.in_order, "a --predicted file with a key"),
        ("predicted_offsets", is_spans and args.predicted, "spans in a --predicted file"),
        ("in_order", args.predicted or is_written, "a --predicted file"),
        ("missing", args.predicted, "a --predicted file or column"),
        ("trained_texts", args.model and not is_written, "a --model that was trained here"),
        ("more_gold", is_written, "the task generation"),
        ("input", is_written, "the task generation"),
        ("prompt", is_written and args.model, "a --model and the task generation"),
        (
            "truncate",
            args.model and (is_written or len(args.text) > 1),
            "a --model on generation or pairs",
        ),
    ]
    for name, applies, purpose in rules:
        if getattr(args, name) and not applies:
            raise InputError(f"--{name.replace('_', '-')} is for {purpose}.")
