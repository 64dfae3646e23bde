"""Each step of project.yml: what it needs, what it writes, and which settings make it stale."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..corpus.fingerprint import fingerprint
from ..corpus.rounds import FINDINGS, MANIFEST, read_rounds, up_to_last_answer
from ..corpus.settings import Reading
from ..corpus.sources import SourceFile, find_files
from ..evaluation.scoring import AUDIT_KEYS
from ..files import digest_path, read_csv
from ..outputs import (
    EVALUATION_FILES,
    EXTRA_TABLES,
    FIGURE_FILES,
    LATER_FILES,
    PREDICTIONS,
    REPORT_FILES,
    STATEMENT,
)
from .run import Run

_NEVER_READ = {".tif", ".tiff", ".jpg", ".jpeg", ".jp2", ".png"}
"""Scans beside a pool's texts, which may be a thousand times their size."""


@dataclass(frozen=True, kw_only=True)
class Step:
    """One command of project.yml. Its script has a function of the same name."""

    name: str
    needs: str | None
    folder: Callable[[Run], Path]
    inputs: Callable[[Run], object]
    """All that decides the results, as plain data. When it changes, they are out of date."""
    outputs: Sequence[str]
    """What the step always writes in its folder."""
    extras: Sequence[str] = ()
    """Glob patterns for the results that it writes in some runs only."""
    workfiles: Sequence[str] = ()
    """Glob patterns for what else it leaves behind, which nobody edits by hand."""
    progress: Sequence[str] = ()
    """Glob patterns for the marks from which it resumes. `force` deletes them."""
    outdates: Sequence[str] = ()
    """The later steps whose results it deletes, since they describe what it has replaced."""
    makes_its_inputs: bool = False
    """Whether its inputs are known only once it has run."""
    skippable: bool = False
    """Whether it is a step of `all`, which is skipped when nothing has changed."""


def _digests(folder: Path, *names: str) -> list[str]:
    return [digest_path(folder / name) for name in names]


def _word_lists(*paths: str | None) -> list[str]:
    return [digest_path(Path(path)) for path in paths if path]


def _sources(run: Run) -> object:
    paths = [path for path, _ in run.corpus.sources()]
    if run.corpus.metadata.table:
        paths.append(run.corpus.metadata.table)
    checksums = [_checksum(file) for path in paths for file in find_files(path)]
    return fingerprint(run.corpus, Reading.model_fields), checksums + _answers(run)


def _checksum(file: SourceFile) -> object:
    with file.open() as stream:
        return file.name, hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


def _answers(run: Run) -> list[object]:
    """Describe the answered rounds and their pool. A batch that is still open changes nothing."""
    corpus = run.corpus
    rounds = up_to_last_answer(read_rounds(corpus))
    if not rounds:
        return []
    files = [path for each in rounds for path in (each.folder / MANIFEST, *each.answer_files())]
    table = corpus.annotate.metadata.table if corpus.annotate.metadata else None
    pool = [file for path in corpus.pool for file in find_files(path)]
    return [
        [(path.as_posix(), digest_path(path)) for path in files],
        [_checksum(file) for file in pool if file.suffix not in _NEVER_READ],
        (fingerprint(corpus.annotate), corpus.split.fresh_start, _word_lists(table)),
        *([] if corpus.split.seeks_near_copies else [corpus.split.near_copies]),
    ]


def _split_settings(run: Run) -> object:
    return fingerprint(run.corpus, {"split", "unit", "groups"})


def _audit_settings(run: Run) -> object:
    lists = _word_lists(*(rule.words for rule in run.corpus.mention_groups.values()))
    return fingerprint(run.corpus, {*AUDIT_KEYS, "mention_groups"}), lists


def _scoring_settings(run: Run) -> object:
    return fingerprint(run.corpus, {"groups", "matching", "positive"})


def _description(run: Run) -> object:
    keys = {"title", "credit", "licence", "note"}
    return fingerprint(run.corpus, keys), _digests(run.data, "conversion.json")


def _trained_on(run: Run) -> object:
    return run.recipe.fingerprint(), _digests(run.data, "train.spacy", "dev.spacy")


def _trained_model(run: Run) -> object:
    """Stand for the model by its training.json, which is far quicker to digest than weights."""
    return _digests(run.output, "training.json"), _digests(run.data, "test.spacy")


def _changes(run: Run, section: str) -> object:
    changes = run.corpus.probe if section == "probe" else run.corpus.mitigate.augment
    settings = fingerprint(run.corpus, {section, "person_labels"})
    return settings, _word_lists(changes.names, changes.pairs)


def _compared_models(run: Run) -> object:
    table = run.output.parent / "compare" / "compare.csv"
    names = [row.get("model", "") for row in read_csv(table)] if table.exists() else []
    runs = [replace(run, model=name) for name in names if name != "(baseline)"]
    return [(_trained_on(each), _trained_model(each)) for each in runs], _audit_settings(run)


def _figure(name: str) -> tuple[str, str]:
    return f"{name}.svg", f"{name}.pdf"


_MODEL_FILES = ("model-best", "config.cfg", "log.jsonl", "training.json")
_TRIAL_FILES = (
    *_MODEL_FILES,
    *("model-last", "features.csv", "train.spacy", "dev.spacy", "test.spacy"),
    *(PREDICTIONS, "finished"),
)
_TRIALS = tuple(f"*/{name}" for name in _TRIAL_FILES)
_STEPS = [
    Step(
        name="convert",
        needs=None,
        folder=lambda run: run.data,
        inputs=_sources,
        outputs=("all.spacy", "ledger.csv", "conversion.json"),
        skippable=True,
    ),
    Step(
        name="split",
        needs="convert",
        folder=lambda run: run.data,
        inputs=lambda run: (_split_settings(run), run.seed, _digests(run.data, "all.spacy")),
        outputs=("train.spacy", "dev.spacy", "test.spacy", "splits.csv", "split.json"),
        skippable=True,
    ),
    Step(
        name="train",
        needs="split",
        folder=lambda run: run.output,
        inputs=_trained_on,
        outputs=_MODEL_FILES,
        extras=("features.csv",),
        workfiles=("model-last",),
        outdates=("evaluate", "report"),
        skippable=True,
    ),
    Step(
        name="evaluate",
        needs="train",
        folder=lambda run: run.output,
        inputs=lambda run: (
            _audit_settings(run),
            _digests(run.output, "model-best"),
            _digests(run.data, "test.spacy", "split.json"),
        ),
        outputs=EVALUATION_FILES,
        extras=(*LATER_FILES, *EXTRA_TABLES),
        workfiles=tuple(f"rounds/{pattern}" for pattern in _TRIALS),
        skippable=True,
    ),
    Step(
        name="report",
        needs="evaluate",
        folder=lambda run: run.output,
        inputs=lambda run: (
            _description(run),
            _digests(run.output, "metrics.json", "errors.csv", "training.json"),
        ),
        outputs=REPORT_FILES,
        extras=FIGURE_FILES,
        skippable=True,
    ),
    Step(
        name="crossval",
        needs="convert",
        folder=lambda run: run.output / "crossval",
        inputs=lambda run: (run.origin, _split_settings(run), _audit_settings(run)),
        outputs=("metrics.json",),
        extras=(*EVALUATION_FILES, *LATER_FILES, *EXTRA_TABLES, *REPORT_FILES, *FIGURE_FILES),
        workfiles=_TRIALS,
        progress=("*/finished",),
    ),
    Step(
        name="compare",
        needs="split",
        folder=lambda run: run.output.parent / "compare",
        inputs=_compared_models,
        makes_its_inputs=True,
        outputs=("compare.csv",),
        extras=(*REPORT_FILES, *FIGURE_FILES),
        workfiles=_TRIALS,
        progress=("*/finished",),
    ),
    Step(
        name="study",
        needs=None,
        folder=lambda run: run.output / "study",
        inputs=lambda run: (
            (_sources(run), run.origin, _split_settings(run), _audit_settings(run)),
            _description(run),
            _digests(run.output, "metrics.json", "crossval/metrics.json"),
        ),
        makes_its_inputs=True,
        outputs=(*REPORT_FILES, STATEMENT),
        extras=(*EVALUATION_FILES, *LATER_FILES, *EXTRA_TABLES, *FIGURE_FILES),
    ),
    Step(
        name="curve",
        needs="split",
        folder=lambda run: run.output / "curve",
        inputs=lambda run: (_trained_on(run), _scoring_settings(run)),
        outputs=("curve.csv", *_figure("curve")),
        workfiles=_TRIALS,
        progress=("*/finished",),
    ),
    Step(
        name="review",
        needs="split",
        folder=lambda run: run.output / "review",
        inputs=_trained_on,
        outputs=(FINDINGS,),
        workfiles=_TRIALS,
        progress=("*/finished",),
    ),
    Step(
        name="probe",
        needs="train",
        folder=lambda run: run.output,
        inputs=lambda run: (_trained_model(run), _scoring_settings(run), _changes(run, "probe")),
        outputs=("probe.csv",),
    ),
    Step(
        name="mitigate",
        needs="train",
        folder=lambda run: run.output / "mitigate",
        inputs=lambda run: (_trained_model(run), _scoring_settings(run), _changes(run, "mitigate")),
        outputs=("remedies.csv", "remedies.txt", *_figure("remedies")),
        workfiles=_TRIALS,
        progress=("*/finished",),
    ),
    Step(
        name="annotate",
        needs="evaluate",
        folder=lambda run: run.output / "annotations",
        inputs=lambda run: (_trained_model(run), fingerprint(run.corpus, {"groups", "annotate"})),
        outputs=("annotations.csv",),
        extras=(
            *(
                "ledger.csv",
                "answers.csv",
                "counts.csv",
                "counts.txt",
                *_figure("counts"),
                "labelstudio.json",
            ),
            *(f"export-{name}.csv" for name in ("labelstudio", "brat", "tei")),
        ),
        workfiles=(f"docs/{'[0-9]' * 6}.spacy", "brat", "tei"),
        progress=(".parts/*.json",),
    ),
    Step(
        name="package",
        needs="evaluate",
        folder=lambda run: Path("packages") / run.corpus_name / run.model_name,
        inputs=lambda run: (_digests(run.output, "metrics.json"), _description(run)),
        outputs=(),
        workfiles=("*.whl",),
    ),
]
STEPS = {step.name: step for step in _STEPS}


def chain_to(name: str | None) -> list[Step]:
    """List a step and all that it needs, in the order of running."""
    if name is None:
        return []
    return [*chain_to(STEPS[name].needs), STEPS[name]]
