"""`fairtrain init`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from ..tasks import all_tasks
from .options import add_corpus, add_groups, corpus_keys, pairs_in, section


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    add, add_repeated = section(parser, "your own corpus")
    trainable = [task.name for task in all_tasks().values() if task.is_trainable]
    add("task", "TASK", ", ".join(trainable), choices=all_tasks())
    add("source", "PATH", "your annotated corpus: a file, folder, glob or zip")
    add("pool", "PATH", "your unannotated texts, to annotate with `fairtrain label`")
    add("labels", "A,B", "for a pool, the labels to annotate with")
    add("codebook", "TABLE", "the labels with their descriptions, other spellings and examples")
    add("names", "TABLE", "for a pool, a list of names for the first suggestions")
    add_repeated(
        "register",
        "PATH",
        "the persons and places that names refer to: TEI lists or tables, or a folder of them",
    )
    add_repeated(
        "start",
        "MODEL",
        "for spans, a Hugging Face model, spaCy pipeline or list of names to start from, or none "
        "(default: by the language)",
    )
    add("lang", "CODE", "its language, such as en (default: xx, for any)")
    add("mask-names", None, "for whole texts, hide names from the model", action="store_true")
    add_repeated(
        "header",
        "NAME=XPATH",
        "take a field from each TEI header; without it, those that could serve are listed",
    )
    add_groups(add)
    add_corpus(parser, "reading it")


def run(args: Namespace) -> None:
    own = corpus_keys(args)
    if header := pairs_in(args.header, "header"):
        own["metadata"] = own.get("metadata", {}) | {"header": header}
    if args.start:
        own["start"] = args.start[0] if len(args.start) == 1 else args.start
    if args.register:
        own["register"] = args.register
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
    if args.pool and not (args.source or rounds or args.codebook):
        remedy = "Add a --codebook or, say: --labels PER,LOC"
        raise InputError("A pool needs the labels to annotate with.", remedy)
    from ..project.scaffold import init_project

    init_project(args.folder, own)
