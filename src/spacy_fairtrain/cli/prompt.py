"""`fairtrain prompt`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from ..tasks import all_tasks
from .language_model import add_language_model, language_model_keys
from .options import section
from .read import add_reading, reading_keys


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="the texts: a file, folder, glob or zip")
    add, _ = section(parser, "what to label")
    tasks = [task.name for task in all_tasks().values() if task.has_rounds]
    add("output", "DIR", "where the labels go", type=Path, required=True)
    add("task", "TASK", ", ".join(tasks), choices=tasks)
    add("codebook", "TABLE", "the labels with their descriptions, other spellings and examples")
    add("sample", "N", "try it on so many texts, drawn at random", type=int)
    add, _ = add_language_model(parser)
    add("language-model", "NAME", "the model, as the server calls it")
    add_reading(parser)


def run(args: Namespace) -> None:
    if not args.corpus and not (args.task and args.codebook):
        raise InputError("Give --task and --codebook, or a --corpus file that has them.")
    from ..standalone.prompt import label_texts

    keys = reading_keys(args) | {"task": args.task, "codebook": args.codebook}
    model = language_model_keys(args)
    if args.language_model:
        model["model"] = args.language_model
    print(
        label_texts(
            args.path, keys, model, corpus_file=args.corpus, sample=args.sample, output=args.output
        )
    )
