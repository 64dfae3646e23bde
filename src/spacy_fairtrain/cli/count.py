"""`fairtrain count`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..tasks import all_tasks
from .options import add_bins, add_files, add_groups, group_options, names_in, section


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
    sample = parser.add_argument_group("the sample to check")
    sample.add_argument("--seed", type=int, default=0, help="for another sample")
    add = sample.add_mutually_exclusive_group().add_argument
    add("--draw", type=int, metavar="N", help="draw so many rows at random, and count nothing")
    add("--draw-each", type=int, metavar="N", help="the same, from each group")
    add("--checked", metavar="TABLE", help="the drawn sample, filled in")


def run(args: Namespace) -> None:
    from ..standalone.count import LabelledTable, write_counts, write_sample

    table = LabelledTable(
        path=args.source,
        gold=args.gold,
        predicted=args.predicted,
        groups=args.group,
        unit=None if (args.unit or "").lower() == "none" else args.unit,
        options=group_options(args),
        encoding=args.encoding,
        sheet=args.sheet,
    )
    size = args.draw if args.draw_each is None else args.draw_each
    if size is None:
        print(
            write_counts(table, args.output, args.task, args.checked, names_in(args.labels or ""))
        )
    else:
        each = args.draw_each is not None
        print(write_sample(table, args.output, size, from_each_group=each, seed=args.seed))
