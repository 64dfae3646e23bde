"""`fairtrain count`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from ..tasks import all_tasks
from .options import add_bins, add_files, add_groups, group_options, names_in, pairs_in, section


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="TABLE", help="a row for each text of the whole corpus")
    add, add_repeated = section(parser, "what to count")
    add("output", "DIR", "where the counts or the sample go", type=Path, required=True)
    add("predicted", "COLUMN", "the system's labels", required=True)
    add("gold", "COLUMN", "the checked labels, empty elsewhere (default: gold)", default="gold")
    add("labels", "A,B", "all the labels, if the checked rows lack some")
    tasks = [task.name for task in all_tasks().values() if task.has_classes or task.numeric]
    add("task", "TASK", f"{', '.join(tasks)} (default: textcat)", choices=tasks, default="textcat")
    add_groups(add)
    add_bins(add, add_repeated)
    add_files(add)
    add, add_repeated = section(parser, "what to ask")
    add_repeated("reference", "NAME=GROUP", "the group to compare with (default: the largest)")
    add_repeated("formula", "FORMULA", 'a regression, such as "topic ~ year + gender"')
    add("positive", "LABEL", "the label that the formula is about (default: each)")
    families = ("linear", "logistic", "poisson")
    add("family", None, "the regression's model (default: by the outcome)", choices=families)
    add("width", "POINTS", "the width of interval to plan for (default: 10)", type=float)
    sample = parser.add_argument_group("the sample to check")
    sample.add_argument("--seed", type=int, default=0, help="for another sample")
    add = sample.add_mutually_exclusive_group().add_argument
    add("--draw", type=int, metavar="N", help="draw so many rows at random, and count nothing")
    add("--draw-each", type=int, metavar="N", help="the same, from each group")
    text = "the drawn sample or its parts, filled in; with --draw or --draw-each, it is added to"
    sample.add_argument("--checked", metavar="TABLE", action="append", default=[], help=text)


def run(args: Namespace) -> None:
    size = args.draw if args.draw_each is None else args.draw_each
    for name in ("formula", "reference", "positive", "family", "width"):
        if getattr(args, name) in (None, []):
            continue
        if size is not None:
            raise InputError(f"--{name} is for counting, and not for drawing.", "Leave it out.")
        if name in ("positive", "family") and not args.formula:
            raise InputError(f"--{name} is for a --formula.", "Add one, or leave it out.")

    from ..estimation.table_study import Columns
    from ..standalone.count import LabelledTable, Questions, write_counts, write_sample

    columns = Columns(
        gold=args.gold,
        predicted=args.predicted,
        groups=args.group,
        unit=None if (args.unit or "").lower() == "none" else args.unit,
        task=args.task,
        labels=names_in(args.labels or ""),
        options=group_options(args, reference=pairs_in(args.reference, "reference")),
    )
    table = LabelledTable(
        path=args.source,
        columns=columns,
        checked=args.checked,
        encoding=args.encoding,
        sheet=args.sheet,
    )
    if size is None:
        questions = Questions(
            formulas=args.formula, positive=args.positive, family=args.family, width=args.width
        )
        print(write_counts(table, args.output, questions))
    else:
        each = args.draw_each is not None
        print(write_sample(table, args.output, size, from_each_group=each, seed=args.seed))
