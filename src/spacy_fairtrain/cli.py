"""The command `fairtrain`. Heavy imports wait until the arguments are known to be right."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import __version__
from .errors import InputError, plain_errors
from .tasks import all_tasks
from .values import require_name

OUTSIDE_STATUS = 3
_TABLE_ONLY = ("gold", "predicted", "probability")
_CORPUS_ONLY = (
    "text",
    "label",
    "metadata",
    "format",
    "rename",
    "spans_key",
    "matching",
    "layer",
    "empty_texts",
    "unfinished_texts",
)


def main(arguments: Sequence[str] | None = None) -> None:
    args = _parser().parse_args(arguments)
    with plain_errors():
        args.command(args)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fairtrain", description="Train spaCy models, and learn for whom they work worse."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    init = commands.add_parser(
        "init", help="create a project, on the invented sample or your own corpus"
    )
    init.set_defaults(command=_init)
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument(
        "--source", metavar="PATH", help="your annotated corpus: a file, folder, glob or zip"
    )
    init.add_argument(
        "--pool", metavar="PATH", help="your unannotated texts, to annotate in rounds"
    )
    init.add_argument("--labels", metavar="A,B", help="for a pool, the labels to annotate with")
    init.add_argument(
        "--names", metavar="TABLE", help="for a pool, a list of names for the first suggestions"
    )
    init.add_argument(
        "--header",
        action="append",
        default=[],
        metavar="NAME=XPATH",
        help="take a field from each TEI header; without it, those that could serve are listed",
    )
    init.add_argument(
        "--mask-names", action="store_true", help="for whole texts, hide names from the model"
    )
    init.add_argument(
        "--lang", metavar="CODE", help="its language, such as en (default: xx, for any)"
    )
    audit = commands.add_parser(
        "audit", help="audit a table of predictions, or a spaCy pipeline on a corpus"
    )
    audit.set_defaults(command=_audit)
    audit.add_argument("source", metavar="TABLE_OR_CORPUS")
    audit.add_argument(
        "--output", type=Path, required=True, metavar="DIR", help="where the report and tables go"
    )
    audit.add_argument("--gold", metavar="COLUMN", help="a table's true labels")
    audit.add_argument("--predicted", metavar="COLUMN", help="a table's predicted labels")
    audit.add_argument(
        "--probability",
        metavar="COLUMN",
        help="a table's probability of the positive, or else the predicted, label",
    )
    audit.add_argument(
        "--model", metavar="NAME_OR_PATH", help="a spaCy pipeline to run on a corpus"
    )
    audit.add_argument("--positive", metavar="LABEL", help="audit this label alone")
    audit.add_argument(
        "--epsilon", type=float, default=0.8, help="the band's lower edge (default: 0.8)"
    )
    audit.add_argument(
        "--max-groups",
        type=int,
        default=50,
        metavar="N",
        help="the most groups of one attribute (default: 50)",
    )
    audit.add_argument(
        "--spans-key", metavar="KEY", help="for spancat, the model's span group (default: sc)"
    )
    audit.add_argument(
        "--matching",
        choices=("exact", "overlap"),
        help="when a span counts as found (default: exact)",
    )
    audit.add_argument(
        "--fail-outside",
        action="store_true",
        help=f"exit with status {OUTSIDE_STATUS} if any verdict is outside",
    )
    for name, form, text in (
        ("reference", "NAME=GROUP", "the group to compare with (default: the largest)"),
        ("bins", "NAME=WIDTH", "bin numbers or dates by a width, or at edges separated by commas"),
        ("intersect", "NAME,NAME", "also compare the combinations of these attributes"),
        ("rename", "GOLD=MODEL", "rename a corpus's label to the model's"),
    ):
        audit.add_argument(f"--{name}", action="append", default=[], metavar=form, help=text)
    for command in (init, audit):
        command.add_argument(
            "--task", choices=all_tasks(), metavar="TASK", help=", ".join(all_tasks())
        )
        command.add_argument(
            "--group",
            action="extend",
            nargs="+",
            default=[],
            metavar="NAME",
            help="an attribute to compare by",
        )
        command.add_argument(
            "--unit", metavar="NAME", help="what must stay whole, such as the author"
        )
        command.add_argument("--text", metavar="COLUMN", help="the corpus's column of texts")
        command.add_argument("--label", metavar="COLUMN", help="the corpus's column of labels")
        command.add_argument(
            "--metadata", metavar="TABLE", help="a table with a row for each document"
        )
        command.add_argument("--format", help="the corpus's format, if it is not detected")
        command.add_argument(
            "--encoding", help="the files' encoding, if not UTF-8, UTF-16 or Windows-1252"
        )
        command.add_argument("--sheet", help="the sheet of a workbook")
        command.add_argument("--layer", help="the annotation layer, where a file has several")
        for name, texts in (("empty", "with no annotation"), ("unfinished", "annotated in part")):
            command.add_argument(
                f"--{name}-texts",
                choices=("keep", "leave_out"),
                help=f"what to do with texts {texts}, where a file leaves it in doubt",
            )
        command.add_argument(
            "--decimal",
            choices=".,",
            metavar="MARK",
            help="the decimal mark, where that is unclear",
        )
    return parser


def _corpus_keys(args: argparse.Namespace) -> dict[str, Any]:
    keys = {
        name: getattr(args, name, None)
        for name in (
            "source",
            "pool",
            "task",
            "lang",
            "text",
            "label",
            "unit",
            "format",
            "encoding",
            "sheet",
            "decimal",
            "layer",
            "empty_texts",
            "unfinished_texts",
        )
    }
    keys |= {"groups": args.group, "metadata": args.metadata and {"table": args.metadata}}
    return {key: value for key, value in keys.items() if value}


def _init(args: argparse.Namespace) -> None:
    own = _corpus_keys(args)
    if header := _pairs(args.header, "header"):
        own["metadata"] = own.get("metadata", {}) | {"header": header}
    if args.mask_names:
        own["training"] = {"mask_names": True}
    if rounds := {key: getattr(args, key) for key in ("labels", "names") if getattr(args, key)}:
        if not args.pool:
            raise InputError("--labels and --names are for a --pool.")
        own["rounds"] = rounds
    if own and not ((args.source or args.pool) and args.task):
        raise InputError(
            "Your own corpus needs both --source and --task, or --pool and --task.",
            f"The tasks are {', '.join(all_tasks())}.",
        )
    if args.pool and not (args.source or rounds):
        raise InputError("A pool needs the labels to annotate with.", "Add, say: --labels PER,LOC")
    from .scaffold import init_project

    init_project(args.folder, own)


def _audit(args: argparse.Namespace) -> None:
    for name in _TABLE_ONLY if args.model else _CORPUS_ONLY:
        if getattr(args, name):
            use = "a table of predictions, not for" if args.model else "a corpus, and needs"
            raise InputError(f"--{name.replace('_', '-')} is for {use} --model.")
    if not (args.task if args.model else args.gold and args.predicted):
        raise InputError(
            "Give --gold and --predicted for a table, or --model and --task for a corpus."
        )
    from .workflow.standalone import audit_pipeline, audit_predictions

    bins = {name: _bins(value) for name, value in _pairs(args.bins, "bins").items()}
    intersections = [[name.strip() for name in names.split(",")] for names in args.intersect]
    shared = {
        "reference": _pairs(args.reference, "reference"),
        "intersections": intersections,
        "positive": args.positive,
        "epsilon": args.epsilon,
        "max_groups": args.max_groups,
    }
    if args.model:
        bins = {require_name("group attribute", name, args.group): bins[name] for name in bins}
        derive = {name: {"from": name, "bins": value} for name, value in bins.items()}
        audit = audit_pipeline(
            args.model,
            args.output,
            _corpus_keys(args)
            | shared
            | {
                "derive": derive,
                "labels": _pairs(args.rename, "rename"),
                "matching": args.matching,
            },
            args.spans_key,
        )
    else:
        given = {
            name: getattr(args, name)
            for name in (*_TABLE_ONLY, "unit", "encoding", "sheet", "decimal")
        }
        audit = audit_predictions(
            Path(args.source),
            args.output,
            groups=args.group,
            task=args.task or "textcat",
            bins=bins,
            **given,
            **shared,
        )
    print(f"{audit}\n\nThe report is {args.output / 'report.html'}")
    if args.fail_outside and (outside := (audit.ratios["verdict"] == "outside").sum()):
        print(f"{outside} ratio(s) lie outside the band; see ratios.csv.")
        raise SystemExit(OUTSIDE_STATUS)


def _pairs(items: list[str], option: str) -> dict[str, str]:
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
