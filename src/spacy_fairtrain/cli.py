"""The command `fairtrain`. Heavy imports wait until the arguments are known to be right."""

import argparse
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import __version__
from .arguments import (
    add_audit_arguments,
    add_count_arguments,
    add_init_arguments,
    add_read_arguments,
    check_audit,
)
from .errors import InputError, plain_errors
from .project.command import run_command
from .tasks import all_tasks, get_task

if TYPE_CHECKING:
    from .audit.groups import Options
    from .systems.request import Request

OUTSIDE_STATUS = 3
_CORPUS_KEYS = (
    *("source", "pool", "task", "lang", "question", "label", "id", "unit", "format", "encoding"),
    *("sheet", "decimal", "layer", "matching", "empty_texts", "unfinished_texts", "divide_at"),
)


def main(arguments: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if arguments is None else arguments)
    with plain_errors():
        if words[:1] == ["run"]:  # its options come from project.yml
            run_command(words[1:])
        else:
            args = _parser().parse_args(words)
            args.command(args)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fairtrain", description="Train spaCy models, and learn for whom they work worse."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command, add_arguments, text in (
        ("init", _init, add_init_arguments, "create a project, on the sample or your own corpus"),
        ("read", _read, add_read_arguments, "show texts as they are read, and what is left out"),
        ("audit", _audit, add_audit_arguments, "score any system's output, overall and by group"),
        ("count", _count, add_count_arguments, "count a system's labels, corrected by a sample"),
    ):
        own = commands.add_parser(name, help=text, description=f"{text.capitalize()}.")
        own.set_defaults(command=command)
        add_arguments(own)
    commands.add_parser("run", help="run a step of the project, or all")
    return parser


def _corpus_keys(args: argparse.Namespace) -> dict[str, Any]:
    keys = {name: getattr(args, name, None) for name in _CORPUS_KEYS}
    keys["text"] = args.text[0] if len(args.text) == 1 else args.text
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
        trainable = (task.name for task in all_tasks().values() if task.is_trainable)
        raise InputError(
            "Your own corpus needs both --source and --task, or --pool and --task.",
            f"The tasks are {', '.join(trainable)}.",
        )
    if args.pool and not (args.source or rounds):
        raise InputError("A pool needs the labels to annotate with.", "Add, say: --labels PER,LOC")
    from .project.scaffold import init_project

    init_project(args.folder, own)


def _read(args: argparse.Namespace) -> None:
    from .workflow.preview import preview

    names = ("format", "encoding", "text", "id", "sheet", "reading", "divide_at")
    keys = {name: getattr(args, name) for name in names}
    keys["metadata"] = args.metadata and {"table": args.metadata}
    print(preview(args.path, keys, corpus_file=args.corpus, first=args.first, output=args.output))


def _audit(args: argparse.Namespace) -> None:
    check_audit(args)
    from .workflow.standalone import audit_systems

    audits = audit_systems(_request(args), args.output)
    outside = sum((audit.ratios["verdict"] == "outside").sum() for audit in audits)
    if args.fail_outside and outside:
        print(f"{outside} ratio(s) lie outside the band; see ratios.csv.")
        raise SystemExit(OUTSIDE_STATUS)


def _request(args: argparse.Namespace) -> "Request":
    from .systems.fitting import Fitting
    from .systems.pairing import HowToPair
    from .systems.reading import HowToRead
    from .systems.request import Request, name_systems

    task = get_task(args.task or "textcat").with_settings(pairs=len(args.text) > 1)
    keys = _corpus_keys(args)
    if keys.get("unit", "").lower() == "none":
        del keys["unit"]
    return Request(
        task=task,
        systems=name_systems(args.predicted, args.model),
        corpus=keys,
        has_decided_on_a_unit=bool(args.unit),
        options=_options(
            args,
            reference=_pairs(args.reference, "reference"),
            positive=args.positive,
            epsilon=args.epsilon,
            trends=args.trend,
            adjust_for=args.adjust_for,
        ),
        reading=HowToRead(
            task=task,
            field=args.predicted_field,
            format=args.predicted_format,
            encoding=args.encoding,
            id=args.id,
            text=args.text,
            question=args.question,
            divide_at=args.divide_at,
            gold_field=args.gold[0] if args.gold else args.label,
        ),
        fitting=Fitting(
            task=task,
            pairing=HowToPair(id=args.id, predicted_id=args.predicted_id, in_order=args.in_order),
            rename=_pairs(args.rename_predicted, "rename-predicted"),
            only=_names(args.labels or ""),
            strings_everywhere=args.strings != "once",
            decimal=args.decimal,
            missing=args.missing,
            offsets=args.predicted_offsets,
        ),
        gold_columns=args.gold,
        more_gold=args.more_gold,
        rename=_pairs(args.rename, "rename"),
        probability=args.probability,
        spans_key=args.spans_key,
        inputs=args.input,
        prompt=args.prompt or "",
        truncate=args.truncate,
        metric=args.metric,
        keeps_trained_texts=args.trained_texts == "keep",
    )


def _count(args: argparse.Namespace) -> None:
    from .workflow.counting import LabelledTable, write_counts, write_sample

    table = LabelledTable(
        path=args.source,
        gold=args.gold,
        predicted=args.predicted,
        groups=args.group,
        unit=None if (args.unit or "").lower() == "none" else args.unit,
        options=_options(args),
        encoding=args.encoding,
        sheet=args.sheet,
    )
    size = args.draw if args.draw_each is None else args.draw_each
    if size is None:
        print(write_counts(table, args.output, args.task, args.checked, _names(args.labels or "")))
    else:
        each = args.draw_each is not None
        print(write_sample(table, args.output, size, from_each_group=each, seed=args.seed))


def _options(args: argparse.Namespace, **more: Any) -> "Options":
    from .audit.groups import Options

    return Options(
        intersections=[_names(names) for names in args.intersect],
        bins={name: _bins(value) for name, value in _pairs(args.bins, "bins").items()},
        max_groups=args.max_groups,
        decimal=args.decimal,
        **more,
    )


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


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
