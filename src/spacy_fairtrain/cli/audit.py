"""`fairtrain audit`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..tasks import all_tasks, get_task
from ..tasks.base import WholeTexts
from .language_model import OPTIONS, add_language_model, language_model_keys
from .options import (
    add_bins,
    add_corpus,
    add_groups,
    corpus_keys,
    group_options,
    names_in,
    pairs_in,
    section,
)

if TYPE_CHECKING:
    from ..predictions.request import Request

OUTSIDE_STATUS = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="GOLD", help="a corpus, a table, or references")
    add, add_repeated = section(parser, "what to audit")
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

    add, add_repeated = section(parser, "groups")
    add_groups(add)
    add_bins(add, add_repeated)
    add_repeated("reference", "NAME=GROUP", "the group to compare with (default: the largest)")
    add_repeated("trend", "NAME", "look for a drift in the scores along this number or date")
    add_repeated("adjust-for", "NAME", "also adjust the comparisons for this confounder")
    add("epsilon", None, "the band's lower edge (default: 0.8)", type=float, default=0.8)

    add, add_repeated = section(parser, "labels")
    add_repeated("rename", "OLD=NEW", "rename a gold label; OLD= leaves it out")
    add_repeated("rename-predicted", "OLD=NEW", "rename a predicted label; OLD= leaves it out")
    add("labels", "A,B", "for spans, score only these labels, on both sides")
    add("codebook", "TABLE", "the labels with their descriptions, other spellings and examples")
    add("outcome", "WORDS", 'what is predicted, for the report: "year of birth", "price (pounds)"')
    add("positive", "LABEL", "audit this label alone")
    add("matching", None, "when a span is found (default: exact)", choices=("exact", "overlap"))

    add, _ = section(parser, "reading the predictions")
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

    _, add_repeated = add_language_model(parser)
    add_repeated("language-model", "NAME", "a model at that address to run, as the server calls it")

    add, add_repeated = section(parser, "generated text")
    add_repeated("more-gold", "FILE", "a further reference for each text")
    add("input", "FILE", "the texts that the systems were given")
    add("prompt", "TEXT", "what to put before each text for a --model")
    add("truncate", None, "let a --model read only the start of a long text", action="store_true")

    add = add_corpus(parser, "reading the gold")
    add("id", "COLUMN", "the column or key of the ids, if it is not found by its values")


def run(args: Namespace) -> None:
    _check(args)
    from ..standalone.audit import audit_systems

    audits = audit_systems(_request(args), args.output)
    outside = sum((audit.ratios["verdict"] == "outside").sum() for audit in audits)
    if args.fail_outside and outside:
        print(f"{outside} ratio(s) lie outside the band; see ratios.csv.")
        raise SystemExit(OUTSIDE_STATUS)


def _check(args: Namespace) -> None:
    """Refuse an audit that lacks something, or has an option that would be ignored."""
    systems = args.predicted + args.model + args.language_model
    if not systems or not (args.task or args.gold):
        raise InputError(
            "Give --predicted or --model, with --gold for a table or --task for a corpus."
        )
    if args.language_model and not args.address:
        raise InputError(
            "Say where the texts may go, with --address.",
            "For Ollama on this computer, it is http://localhost:11434/v1",
        )
    task = get_task(args.task or "textcat")
    is_spans, is_written = task.level == "span", not task.is_trainable
    has_classes = task.has_labels and not task.numeric

    def only_for(purpose: str, applies: object, *options: str) -> None:
        for name in options:
            value = getattr(args, name.replace("-", "_"))
            if (value or type(value) is int) and not applies:
                raise InputError(f"--{name} is for {purpose}.")

    files, models = args.predicted, args.model
    only_for("a table of classes, numbers or texts", isinstance(task, WholeTexts), "gold")
    only_for("a corpus, in the place of --gold", not args.gold, "label")
    is_one_column = args.gold and files and len(systems) == 1
    only_for("a table with one --predicted", is_one_column, "probability")
    only_for("comparing several systems", len(systems) > 1, "metric")
    only_for("spans; for classes, there is --positive", is_spans, "labels")
    only_for("tasks with labels", has_classes, "positive", "rename-predicted", "codebook")
    only_for("tasks with labels", task.has_labels, "rename")
    only_for("another task than qa", task.level != "question", "outcome")
    only_for("spans in a --predicted file", is_spans and files, "strings", "predicted-offsets")
    is_spancat = is_spans and not task.exclusive
    only_for("a --model and the task spancat", is_spancat and models, "spans-key")
    only_for("a --predicted file", files, "predicted-field", "predicted-format")
    only_for("a --predicted file with a key", files and not args.in_order, "predicted-id")
    only_for("a --predicted file", files or is_written, "in-order")
    only_for("a --predicted file or column", files or args.language_model, "missing")
    only_for("spans and classes", task.has_rounds, "language-model")
    only_for("a --language-model", args.language_model, *OPTIONS, "parameter")
    only_for("a --model that was trained here", models and not is_written, "trained-texts")
    only_for("the task generation", is_written, "more-gold", "input")
    only_for("a --model and the task generation", is_written and models, "prompt")
    can_truncate = models and (is_written or len(args.text) > 1)
    only_for("a --model on generation or pairs", can_truncate, "truncate")


def _request(args: Namespace) -> "Request":
    from ..config.corpus_file import CorpusFile, validated
    from ..config.language_model import LanguageModelSettings
    from ..corpus.codebook import read_codebook
    from ..predictions.alignment import Fitting
    from ..predictions.pairing import HowToPair
    from ..predictions.reading import HowToRead
    from ..predictions.request import Request, name_systems

    task = get_task(args.task or "textcat").with_settings(pairs=len(args.text) > 1)
    keys = corpus_keys(args)
    if keys.get("unit", "").lower() == "none":
        del keys["unit"]
    rename = pairs_in(args.rename, "rename")
    codebook = {}
    if args.codebook:
        given = {"source": args.source, "task": task.name, "codebook": args.codebook}
        codebook = read_codebook(validated(CorpusFile, given | {"labels": rename}))
    language_models = [
        validated(LanguageModelSettings, language_model_keys(args) | {"model": name})
        for name in args.language_model
    ]
    return Request(
        task=task,
        systems=name_systems(args.predicted, args.model, language_models),
        corpus=keys,
        has_decided_on_a_unit=bool(args.unit),
        options=group_options(
            args,
            reference=pairs_in(args.reference, "reference"),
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
            rename=pairs_in(args.rename_predicted, "rename-predicted"),
            codebook=codebook,
            only=names_in(args.labels or ""),
            strings_everywhere=args.strings != "once",
            decimal=args.decimal,
            missing=args.missing,
            offsets=args.predicted_offsets,
        ),
        gold_columns=args.gold,
        more_gold=args.more_gold,
        rename=rename,
        outcome=args.outcome or "",
        probability=args.probability,
        spans_key=args.spans_key,
        inputs=args.input,
        prompt=args.prompt or "",
        truncate=args.truncate,
        metric=args.metric,
        keeps_trained_texts=args.trained_texts == "keep",
    )
