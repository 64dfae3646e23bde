"""The job that draws a person's next passages, and suggests labels for those that are open."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from spacy.vocab import Vocab

from ..active_learning.knowledge import Knowledge
from ..active_learning.planning import PoolUsedUpError, Request, plan_round
from ..config.corpus_file import SPLITS
from ..corpus.docbins import read_docs
from ..errors import InputError
from ..experiments.trials import trained_model
from ..labelling.entries import Mark, Round
from ..labelling.importing import open_store
from ..labelling.store import Store
from ..linking.docs import documents_of
from ..project.steps.suggest import label_counts, ready_to_suggest
from ..schema import is_from_source
from ..text.cutting import count_words
from .learning import current_sets
from .queues import Waiting
from .workspace import Labels, Progress, SourceLinks, Suggestions, Workspace

_WORDS_IN_A_ROUND = 3000


def knowledge_of(workspace: Workspace) -> Knowledge:
    corpus = workspace.run.corpus
    known = Knowledge(store=open_store(corpus))
    if corpus.source and (workspace.data / "split.json").exists():
        known.sets = {name: read_docs(workspace.data / f"{name}.spacy", Vocab()) for name in SPLITS}
    elif corpus.source:
        sets = current_sets(workspace)
        known.sets = {name: sets._docs(name) for name in SPLITS}
    return known


def draw(workspace: Workspace, passages: int) -> None:
    run, person = workspace.run, workspace.person
    corpus, known = run.corpus, knowledge_of(workspace)
    if corpus.source and corpus.register_files:
        learnt = filter(is_from_source, [*known.sets["train"], *known.sets["dev"]])
        workspace.write(SourceLinks(documents=documents_of(learnt)))
    known.label_counts = workspace.read(Labels).counts or label_counts(run.data)
    model = Path(workspace.read(Progress).latest_model or run.output)
    if (model / "model-best").is_dir():
        known.predictor = trained_model(model, run.recipe)
    labels = ready_to_suggest(corpus, known, run)
    new = _next_round(workspace, known, labels, passages) if passages else None
    known.store.refresh()
    waiting = Waiting(known.store, corpus, person)
    open_passages = [*waiting.new(), *(new.passages if new else ()), *waiting.left_open()]
    suggested = known.suggestions(open_passages[: 2 * passages + 100])
    marks = {name: list(map(Mark.of, each)) for name, each in suggested.items()}
    # These come first, so that no passage is shown without them.
    workspace.write(Suggestions(by_passage=marks, pool_is_used_up=bool(passages and not new)))
    if new:
        known.store.add_round(new, corpus)


def _next_round(
    workspace: Workspace, known: Knowledge, labels: list[str], passages: int
) -> Round | None:
    corpus = workspace.run.corpus
    request = Request(
        number=_round_number(known.store),
        labels=labels,
        passages=passages,
        seed=workspace.run.seed,
        person=workspace.person,
    )
    # A share that the user has set stands above our advice.
    if "test_share" not in corpus.rounds.model_fields_set and (
        focus := workspace.read(Progress).focus
    ):
        with suppress(InputError):  # the group has nothing left, or is gone
            return plan_round(corpus, known, replace(request, focus=focus)).round
    with suppress(PoolUsedUpError):
        return plan_round(corpus, known, request).round
    return None


def _round_number(store: Store) -> int:
    """Let a round go on until it is half as large as all before it.

    `evaluate` trains a model for each round, so there must be few.
    """
    rounds = store.live_rounds
    last = max((each.number for each in rounds), default=1)
    latest, earlier = 0, 0
    for each in rounds:
        words = sum(count_words(passage.text) for passage in each.passages)
        latest, earlier = (
            (latest + words, earlier) if each.number == last else (latest, earlier + words)
        )
    is_a_batch = any(each.number == last and not each.by for each in rounds)
    return last + (is_a_batch or latest >= max(_WORDS_IN_A_ROUND, earlier / 2))
