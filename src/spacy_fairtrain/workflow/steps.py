"""Skipping a step whose inputs have not changed, and refusing to build on a stale one.

weasel's own lock cannot do this: it has one entry for each command, so a change of corpus would
retrain, and it sees neither installed code nor which keys of the corpus file matter to a step.
"""

import hashlib
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..audit.result import TABLES
from ..corpus.settings import Reading
from ..corpus.sources import find_files
from ..errors import InputError, plain_errors
from ..files import digest, digest_path, read_json, remove, restore_interrupted, write_json
from ..training.evaluation import AUDIT_KEYS, PREDICTIONS
from ..training.train import package_versions
from .run import Run

PACKAGE = Path(__file__).parents[1]
_EVALUATION = ("metrics.json", *(f"{name}.csv" for name in TABLES), "errors.csv", PREDICTIONS)
_REPORT = ("report.html", "figures", "table.tex", "table.md")


@dataclass(frozen=True, kw_only=True)
class Step:
    needs: str | None
    folder: Callable[[Run], Path]
    inputs: Callable[[Run], object]
    outputs: Sequence[str]
    code: Sequence[str]
    """The subpackages whose change reruns the step."""


def _files(folder: Path, *names: str) -> list[str]:
    return [digest_path(folder / name) for name in names]


def _sources(run: Run) -> object:
    table = run.corpus.metadata.table
    checksums = []
    for path in [*(path for path, _ in run.corpus.sources()), *([table] if table else [])]:
        for file in find_files(path):
            with file.open() as stream:
                checksums.append((file.name, hashlib.file_digest(stream, "sha256").hexdigest()))  # type: ignore[call-overload]
    return run.corpus.model_dump(include=set(Reading.model_fields)), checksums


def _audited(run: Run) -> object:
    lists = [
        digest_path(Path(rule.words)) for rule in run.corpus.mention_groups.values() if rule.words
    ]
    return run.corpus.model_dump(include={*AUDIT_KEYS, "mention_groups"}), lists


def _described(run: Run) -> object:
    return run.corpus.model_dump(include={"title", "credit", "licence", "note"}), _files(
        run.data, "conversion.json"
    )


_MODEL_CODE = ("corpus", "components", "training", "audit")
STEPS = {
    "convert": Step(
        needs=None,
        folder=lambda run: run.data,
        inputs=_sources,
        outputs=("all.spacy", "ledger.csv", "conversion.json"),
        code=("corpus",),
    ),
    "split": Step(
        needs="convert",
        folder=lambda run: run.data,
        inputs=lambda run: (
            run.corpus.model_dump(include={"split", "unit", "groups"}),
            run.seed,
            _files(run.data, "all.spacy"),
        ),
        outputs=("train.spacy", "dev.spacy", "test.spacy", "splits.csv", "split.json"),
        code=("corpus",),
    ),
    "train": Step(
        needs="split",
        folder=lambda run: run.output,
        inputs=lambda run: (run.recipe.fingerprint(), _files(run.data, "train.spacy", "dev.spacy")),
        outputs=("model-best", "config.cfg", "log.jsonl", "training.json"),
        code=_MODEL_CODE,
    ),
    "evaluate": Step(
        needs="train",
        folder=lambda run: run.output,
        inputs=lambda run: (
            _audited(run),
            _files(run.output, "model-best"),
            _files(run.data, "test.spacy", "split.json"),
        ),
        outputs=_EVALUATION,
        code=_MODEL_CODE,
    ),
    "report": Step(
        needs="evaluate",
        folder=lambda run: run.output,
        inputs=lambda run: (
            _described(run),
            _files(run.output, "metrics.json", "errors.csv", "training.json"),
        ),
        outputs=_REPORT,
        code=("audit", "report"),
    ),
}


@cache
def code_digest(subpackages: Sequence[str] = _MODEL_CODE) -> str:
    paths = [*sorted(PACKAGE.glob("*.py")), *(PACKAGE / name for name in subpackages)]
    return digest([digest_path(path) for path in paths], package_versions())


def run_step(work: Callable[[Run], None], *, needs: str | None = None) -> None:
    """Run a script's function, which is named after its step.

    `needs` is for a step not in STEPS.
    """
    with plain_errors():
        run, name = Run.from_arguments(), work.__name__
        run.model_name  # noqa: B018  # an unknown corpus or model stops the very first step
        step = STEPS.get(name)
        require(step.needs if step else needs, run)
        if step is None:
            work(run)
            return
        folder = step.folder(run)
        restore_interrupted(folder)
        state = {
            "inputs": digest(step.inputs(run)),
            "code": digest(code_digest(step.code), digest_path(Path(f"scripts/{name}.py"))),
        }
        if not run.force and _receipt(name, run) == state | {
            "outputs": _files(folder, *step.outputs)
        }:
            print(f"Skipping '{name}': nothing changed.")
            return
        work(run)
        write_json(
            folder / ".steps" / f"{name}.json", state | {"outputs": _files(folder, *step.outputs)}
        )


def require(name: str | None, run: Run) -> None:
    """Make sure that a step and those before it fit today's files and settings.

    The data are prepared again if need be. A model is never replaced unasked, and never scored on
    a split other than its own, whose test set it may have been trained on.
    """
    chain: list[str] = []
    while name:
        chain.insert(0, name)
        name = STEPS[name].needs
    for name in chain:
        if is_current(name, run):
            continue
        if "train" in chain:
            state = (
                "is out of date: the data, the corpus file or the seed changed since"
                if _receipt(name, run)
                else "has not run yet"
            )
            variables = (
                f"--vars.corpus {run.corpus_name} --vars.model {run.model_name}"
                + f" --vars.seed {run.seed}" * bool(run.seed)
            )
            raise InputError(f"The step '{name}' {state}.", f"Run: weasel run all . {variables}")
        for script in ("fetch", name) if name == "convert" else (name,):
            run_script(script, run)


def is_current(name: str, run: Run) -> bool:
    step, receipt = STEPS[name], _receipt(name, run)
    restore_interrupted(step.folder(run))
    present = all((step.folder(run) / output).exists() for output in step.outputs)
    return bool(present and receipt and receipt["inputs"] == digest(step.inputs(run)))


def run_script(name: str, run: Run) -> None:
    variables = [
        f"--corpus={run.corpus_name}",
        f"--model={run.model}",
        f"--seed={run.seed}",
        f"--gpu-id={run.gpu_id}",
    ]
    sys.stdout.flush()
    if status := subprocess.run(
        [sys.executable, f"scripts/{name}.py", *variables], check=False
    ).returncode:
        raise SystemExit(status)


def discard_results(run: Run) -> None:
    """After training, the scores and report beside the model would describe its predecessor."""
    for name in (*_EVALUATION, *_REPORT):
        remove(run.output / name)


def _receipt(name: str, run: Run) -> dict[str, object] | None:
    path = STEPS[name].folder(run) / ".steps" / f"{name}.json"
    return read_json(path) if path.exists() else None
