"""The step `network`: from annotated texts to entities, their connections, a map and TEI."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from spacy.training import Example

from ...annotate.edits import require_unedited
from ...annotate.run import Annotated
from ...config.corpus_file import CorpusFile
from ...config.fingerprint import fingerprint
from ...corpus.decisions import decisions_of
from ...corpus.registers import register_of
from ...corpus.unannotated import Texts
from ...display.console import bullets, paragraph
from ...display.notebook import html_block, html_list, html_paragraph
from ...errors import InputError
from ...estimation.entity_counts import FieldCounts, count_by_fields
from ...fields.values import find_name
from ...linking.register import Register
from ...network.build import ENTITIES, NEW_REGISTERS, TEI, TEI_REMARKS, Built, build
from ...network.graph_files import EDGES, EVIDENCE, GEXF, NODES
from ...network.places import MAP, UNMAPPED
from ...report.facts import Facts
from ...report.network_page import DECADE, PAGE, write_page
from ...report.network_sentences import SHARES, NetworkSummary
from ...schema import drawn
from ...storage.files import read_csv, remove, staged, write_frame
from ...storage.outputs import own_folder
from ...tasks.spans import Spans
from .. import inputs
from ..day_one import is_day_one, run_start
from ..run import Run
from ..staleness import has_changed, renewing
from .annotate import Annotations, annotate, held_out_folds
from .base import Step, all_steps
from .evaluate import evaluate
from .train import Model

if TYPE_CHECKING:
    import networkx as nx

_OUTPUTS = (PAGE, ENTITIES, GEXF, NODES, EDGES, EVIDENCE, MAP, UNMAPPED)
_EXTRAS = (SHARES, TEI_REMARKS, *NEW_REGISTERS.values())
_NUMBERS = (
    *("mentions", "documents", "first_year", "last_year", "linked_by_people"),
    *("link_probability", "birth", "death", "latitude", "longitude", "Id", "Weight"),
    *("linked_by_rule", "by_people"),
)
_MOST_FAILURES_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Network:
    """Who is named with whom in a corpus, and how many connections are missed or false."""

    folder: Path
    _summary: NetworkSummary

    @property
    def entities(self) -> pd.DataFrame:
        """A row for each entry, with its spellings, mentions, documents and dates."""
        return self._table(ENTITIES)

    @property
    def edges(self) -> pd.DataFrame:
        """A row for each pair of persons who are named together, the heaviest first."""
        return self._table(EDGES)

    @property
    def counts(self) -> pd.DataFrame:
        """Mentions by the register's fields, as the model has them and corrected."""
        return self._summary.shares.table

    @property
    def graph(self) -> "nx.Graph":
        """The network of persons, for networkx."""
        import networkx as nx

        return nx.read_gexf(self.folder / GEXF)

    @property
    def statement(self) -> str:
        """The network's size and its measured error, to quote."""
        return f"{self._summary.size} {self._summary.error}"

    @property
    def notes(self) -> list[str]:
        """What must stand beside the statement, and what the files leave out."""
        summary = self._summary
        return [*summary.warnings, *summary.cautions, summary.map, *summary.notes]

    def _table(self, name: str) -> pd.DataFrame:
        table = pd.DataFrame(read_csv(self.folder / name))
        for column in table.columns.intersection(_NUMBERS):
            table[column] = pd.to_numeric(table[column])
        return table

    def __repr__(self) -> str:
        files = [f"  {names:<22}{content}" for names, content in self._summary.files]
        closing = [f"Open {self.folder / PAGE}", "Beside it are:", *files]
        return "\n\n".join([paragraph(self.statement), bullets(self.notes), "\n".join(closing)])

    def _repr_html_(self) -> str:
        closing = html_paragraph(f"Open {self.folder / PAGE}")
        return html_block(html_paragraph(self.statement), html_list(self.notes), closing)


def network(annotations: Annotations, output: str | Path, *, within: str | None = None) -> Network:
    """Write the entities of annotated texts, who is named with whom, a map file, TEI and a page.

    Args:
        annotations: What `annotate` returned.
        output: The folder for the results: a new or empty one, or that of an earlier call.
        within: Where two persons must be named to be connected: in a "document" or a "passage".
    """
    model, texts = annotations._model, annotations._texts
    _require_names(model.settings)
    model._require_unchanged()
    if within:
        wanted = model.settings.network.model_dump() | {"within": within}
        recipe = replace(model._setup.recipe, corpus=model.settings.changed(network=wanted))
        model = Model(model.folder, replace(model._setup, recipe=recipe))
    with own_folder(Path(output), "network") as folder:
        title = model._setup.corpus_title
        return _write(texts, annotations._annotated, model, title, folder)


def _require_names(corpus: CorpusFile) -> None:
    if not isinstance(corpus.task_kind, Spans):
        raise InputError(
            f"A network is made of names, and the task is {corpus.task}.",
            "Use a corpus whose task is ner or spancat.",
        )


def _scores(model: Model) -> Facts:
    """Take those of cross-validation if they are up to date, and else those on the test set."""
    if not (run := model._setup.run):
        return evaluate(model)._facts
    crossval = run.output / "crossval"
    is_fresh = (crossval / "metrics.json").exists() and not has_changed(
        all_steps()["crossval"], run
    )
    return model._setup.facts(crossval if is_fresh and not run.corpus.pool else run.output)


def _write(
    texts: Texts, annotated: Annotated, model: Model | None, title: str, folder: Path
) -> Network:
    """With no `model`, the names are a starting model's."""
    corpus = model.settings if model else texts.corpus
    require_unedited(folder)
    register = register_of(corpus, held_back=True)
    added = decisions_of(corpus).entries(held_back=True)
    with staged(folder) as scratch:
        built = build(texts, annotated, corpus, register, added, scratch)
        shares, is_sampled = _shares(texts, annotated, built, register, model)
        summary = NetworkSummary(
            title=title,
            built=built,
            model=model._setup.model_name if model else ", ".join(corpus.start),
            facts=_scores(model) if model else None,
            shares=shares,
            is_sampled=is_sampled,
            unread_files=len(texts.failures),
        )
        if len(summary.shares.table):
            write_frame(scratch / SHARES, summary.shares.table)
        write_page(summary, scratch)
        lacking = [name for name in (*_EXTRAS, TEI) if not (scratch / name).exists()]
        require_unedited(folder)  # someone may have been at work meanwhile
    for name in lacking:
        remove(folder / name)
    return Network(folder, summary)


def _shares(
    texts: Texts, annotated: Annotated, built: Built, register: Register, model: Model | None
) -> tuple[FieldCounts, bool]:
    """Count by the register's fields, and tell whether the held-out texts are of these texts."""
    corpus, gold = texts.corpus, []
    folds: Sequence[Sequence[Example]] = []
    if model and register:
        folds, vocab, _ = held_out_folds(model)
        gold = model._setup.docs("all", vocab)
    has_decades = built.dates.dated and not find_name(DECADE, corpus.groups)
    groups = {DECADE: built.dates.decade} if has_decades else {}
    documents = partial(annotated.documents, "Counting by the register's fields")
    is_random = texts.is_pool and any(drawn(each.reference) for fold in folds for each in fold)
    counts = count_by_fields(corpus, register, gold, folds, documents, groups, is_random=is_random)
    return counts, is_random


def _in_project(run: Run) -> None:
    from ..cache import run_unless_current  # which lists all steps

    _require_names(run.corpus)
    folder, annotations = run.output / "network", run.output / "annotations"
    require_unedited(folder)
    model = None if is_day_one(run) else Model.of(run)
    done: list[tuple[Texts, Annotated]] = []

    def annotate_quietly(run: Run) -> None:
        if model is None:
            done.append(run_start(run, annotations))
            return
        workers, scheduler = run.processes, run.scheduler
        found = annotate(model, run.input, annotations, workers=workers, scheduler=scheduler)
        done.append((found._texts, found._annotated))

    with renewing("network"):
        run_unless_current("annotate", annotate_quietly, run)
    ((texts, annotated),) = done
    title = run.corpus.title or run.corpus_name
    print(f"\n{_write(texts, annotated, model, title, folder)}")
    if texts.failures:
        opening = f"{len(texts.failures)} file(s) could not be read; the others are done."
        raise InputError("\n".join([opening, *texts.failures[:_MOST_FAILURES_SHOWN]]))


STEPS = [
    Step(
        name="network",
        function=_in_project,
        needs="evaluate",
        stands_alone=is_day_one,
        folder=lambda run: run.output / "network",
        inputs=lambda run: (
            all_steps()["annotate"].inputs(run),
            inputs.digests(run.output / "annotations", "annotations.csv"),
            inputs.register(run),
            decisions_of(run.corpus).fingerprint(),
            fingerprint(run.corpus, {"network", "person_labels"}),
        ),
        makes_its_inputs=True,
        outputs=_OUTPUTS,
        extras=_EXTRAS,
        workfiles=(TEI,),
    )
]
