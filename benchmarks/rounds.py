"""Rounds of annotation on LitBank, with its gold answering the batches, and the model `quick`.

    python benchmarks/rounds.py choosing|coverage|cost|review [SEED ...]

Each simulated project runs the real steps, in a folder of its own.
"""

import contextlib
import io
import json
import random
import shutil
import sys
import time
from statistics import mean, median
from unittest import mock

import yaml
from harness import WORK, peak_megabytes, public_corpus, row
from spacy.tokens import Span

from spacy_fairtrain.active_learning import planning
from spacy_fairtrain.active_learning.review import find_suspects
from spacy_fairtrain.components.loading import load_model
from spacy_fairtrain.config.corpus_file import Training
from spacy_fairtrain.evaluation.held_out import predict_examples
from spacy_fairtrain.evaluation.scoring import scores_of
from spacy_fairtrain.fields.values import spelling_key
from spacy_fairtrain.labelling.importing import open_store
from spacy_fairtrain.labelling.store import design_of
from spacy_fairtrain.predictors.pipeline import Pipeline
from spacy_fairtrain.project.run import Run
from spacy_fairtrain.project.runner import run_script
from spacy_fairtrain.project.scaffold import init_project
from spacy_fairtrain.splitting.split import split_corpus
from spacy_fairtrain.text.cutting import count_words
from spacy_fairtrain.training.recipe import Recipe

FOLDER = (WORK / "rounds").resolve()
LABELS = ["PER", "FAC", "LOC", "GPE", "VEH", "ORG"]


class Project:
    """A project whose pool is LitBank without its annotations."""

    def __init__(self, name, seed, gold, *, copies=1, shares_cache=True):
        self.root, self.gold = FOLDER / f"{name}-{seed}", gold
        self.run = Run(corpus_name="pool", model="quick", seed=seed)
        shutil.rmtree(self.root, ignore_errors=True)
        with contextlib.redirect_stdout(io.StringIO()):
            init_project(self.root)
        self.books = {}
        for doc in gold:
            self.books.setdefault(doc.user_data["id"], []).append(doc)
        with (self.root / "pool.jsonl").open("w") as stream:
            for copy in range(copies):
                stream.writelines(self._book(name, copy) for name in self.books)
        settings = {"pool": "pool.jsonl", "task": "ner", "lang": "en", "unit": "author"}
        settings |= {"groups": ["gender", "period"], "rounds": {"labels": LABELS}}
        (self.root / "configs/corpora/pool.yml").write_text(yaml.safe_dump(settings))
        if shares_cache:
            (FOLDER / "cache").mkdir(exist_ok=True)
            (self.root / "training").mkdir()
            (self.root / "training/.cache").symlink_to(FOLDER / "cache")

    def _book(self, name, copy):
        """A line of the pool. Each further copy has its sentences in another order."""
        docs = self.books[name]
        text, meta = "".join(doc.text for doc in docs), dict(docs[0].user_data["meta"])
        if copy:
            lines = text.splitlines()
            text = "\n".join(random.Random(copy).sample(lines, len(lines)))
            name, meta["author"] = f"{name} {copy}", f"{meta['author']} {copy}"
        return json.dumps({"id": name, "text": text, "meta": meta}) + "\n"

    def arguments(self, step, **variables):
        variables = {"corpus": "pool", "model": "quick", "seed": self.run.seed} | variables
        return [
            "-m",
            "spacy_fairtrain.step",
            step,
            *(f"--{name}={value}" for name, value in variables.items()),
        ]

    def do(self, *steps, **variables):
        for step in steps:
            with (
                contextlib.chdir(self.root),
                contextlib.redirect_stdout(io.StringIO()),
            ):
                run_script(step, self.arguments(step, **variables)[3:])

    def rounds(self):
        with contextlib.chdir(self.root):
            return open_store(self.run.corpus).rounds

    def answer(self):
        """Export the last batch as Label Studio would, with the gold inside each passage."""
        last = self.rounds()[-1]
        tasks = []
        for number, passage in enumerate(last.passages):
            results = []
            for doc in self.books.get(passage.document, []):
                shift = doc.user_data["offset"] - passage.start
                for span in doc.ents:
                    start, end = span.start_char + shift, span.end_char + shift
                    if start >= 0 and end <= len(passage.text):
                        value = {"start": start, "end": end, "labels": [span.label_]}
                        results.append({"value": value | {"text": span.text}})
            data = {"text": passage.text, "passage": passage.id}
            tasks.append({"id": number, "data": data, "annotations": [{"result": results}]})
        (self.root / f"rounds/pool/{last.number:02}/corrected.json").write_text(json.dumps(tasks))

    def round(self, words, focus="training"):
        self.do("suggest", words=words, focus=focus)
        self.answer()

    def train(self):
        self.do("convert", "split", "train")

    def f_score(self, docs):
        with contextlib.chdir(self.root):
            nlp = load_model(self.run.output / "model-best", cache=self.run.recipe.cache)
            examples = predict_examples(Pipeline(nlp, self.run.corpus.task_kind), docs)
            return 100 * scores_of(examples, self.run.corpus).score().value

    def set_aside(self):
        """All the gold of the units that are for testing."""
        units = design_of(self.rounds(), self.run.corpus).units
        authors = [spelling_key(doc.user_data["meta"]["author"]) for doc in self.gold]
        return [doc for doc, key in zip(self.gold, authors, strict=True) if units[key][0] == "test"]

    def rest(self):
        """The gold of the pool, less every passage that touches an offered one."""
        offered = [passage for each in self.rounds() for passage in each.passages]

        def is_offered(doc):
            start = doc.user_data["offset"]
            return any(
                p.document == doc.user_data["id"] and -len(doc.text) < start - p.start < len(p.text)
                for p in offered
            )

        return [doc for doc in self.gold if not is_offered(doc)]

    def result(self):
        """The words and spans annotated for training, and F on all the units set aside."""
        with contextlib.chdir(self.root):
            docs = [*self.run.docs("train"), *self.run.docs("dev")]
        spans = sum(len(doc.ents) for doc in docs)
        return sum(count_words(doc.text) for doc in docs), spans, self.f_score(self.set_aside())


def in_random_order(candidates, *_):
    return iter(sorted(candidates, reverse=True))


def choosing(gold, seeds):
    results = {}
    for seed in seeds:
        for name, sizes in (("chosen", [4000] * 4), ("random", [16000, 8000, 8000])):
            project = Project(name, seed, gold)
            project.round(300, "test")  # the split needs a test set, but it is not used here
            rank = planning.rank if name == "chosen" else in_random_order
            for number, words in enumerate(sizes, 1):
                with mock.patch.object(planning, "rank", rank):
                    project.round(words)
                project.train()
                results.setdefault((name, sum(sizes[:number])), []).append(project.result())
                print(name, seed, results[name, sum(sizes[:number])][-1], file=sys.stderr)
                if name == "random":  # it needs no model, and no suggestion
                    shutil.rmtree(project.root / "training/pool")
    row("passages", "words", "spans marked", "F", "each seed")
    for (name, _), runs in results.items():
        words, spans, scores = zip(*runs, strict=True)
        each = " ".join(f"{score:.1f}" for score in scores)
        row(name, round(mean(words)), round(mean(spans)), f"{mean(scores):.1f}", each)


def coverage(gold, seeds):
    """After two rounds of the default size, does the interval hold the score on the rest?"""
    held = {}
    for seed in seeds:
        project = Project("coverage", seed, gold)
        for _ in range(2):
            project.round(5000, "")
            project.train()
        truth = project.f_score(project.rest())
        for more_words in (0, 5000):
            if more_words:
                project.round(more_words, "test")
                project.do("convert", "split")
            with contextlib.chdir(project.root):
                nlp = load_model(project.run.output / "model-best", cache=project.run.recipe.cache)
                examples = predict_examples(
                    Pipeline(nlp, project.run.corpus.task_kind), project.run.docs("test", nlp.vocab)
                )
                value, low, high = (
                    100 * x for x in scores_of(examples, project.run.corpus).score()
                )
            print(seed, more_words, truth, value, low, high, file=sys.stderr)
            outcome = (low <= truth <= high, value - truth, high - low)
            held.setdefault(3000 + more_words, []).append(outcome)
        shutil.rmtree(project.root)
    row("test words", "projects", "held", "mean error", "mean width")
    for words, outcomes in held.items():
        inside, errors, widths = zip(*outcomes, strict=True)
        row(words, len(inside), sum(inside), f"{mean(errors):+.1f}", f"{mean(widths):.1f}")


def cost(gold, seeds):
    """Time the first round that a model chooses, which must embed the pool, and the next."""
    seconds, plan_round = [], planning.plan_round

    def timed(*arguments, **options):
        started = time.perf_counter()
        plan = plan_round(*arguments, **options)
        seconds.append(time.perf_counter() - started)
        return plan

    pairs = []
    for seed in seeds:
        project = Project("cost", seed, gold, shares_cache=False)
        with mock.patch("spacy_fairtrain.project.steps.suggest.plan_round", timed):
            for _ in range(3):
                project.round(5000, "")
                project.train()
        pairs.append(seconds[-2:])
    first, later = map(median, zip(*pairs, strict=True))
    row("first round s", "later round s", "ratio")
    row(first, later, median(b / a for a, b in pairs))
    row("pool", "peak MB", "of which not files")
    for copies in (1, 10):
        larger = Project("memory", 0, gold, copies=copies, shares_cache=False)
        shutil.copytree(project.root / "training/pool", larger.root / "training/pool")
        with contextlib.chdir(larger.root):
            row(f"{copies} × LitBank", *peak_megabytes(*larger.arguments("suggest")))


def spoil(docs, rng):
    """Relabel, shift or drop one span in twenty. Returns where, as (Doc, start, end)."""
    places = [(doc, span) for doc in docs for span in doc.ents]
    spoiled = []
    for number, (doc, span) in enumerate(rng.sample(places, len(places) // 20)):
        others = [other for other in doc.ents if other.start != span.start]
        taken = {token.i for other in others for token in other}
        moves = [(span.start - 1, span.end), (span.start, span.end + 1)]
        moves += [(span.start + 1, span.end), (span.start, span.end - 1)]
        moves = [
            (start, end)
            for start, end in moves
            if 0 <= start < end <= len(doc)
            and taken.isdisjoint(range(start, end))
            and not (doc[start].is_space or doc[end - 1].is_space)
        ]
        kind = ("relabelled", "shifted" if moves else "relabelled", "dropped")[number % 3]
        if kind == "relabelled":
            label = rng.choice([label for label in LABELS if label != span.label_])
            others.append(Span(doc, span.start, span.end, label))
        elif kind == "shifted":
            others.append(Span(doc, *rng.choice(moves), span.label_))
        doc.set_ents(others)
        spoiled.append((kind, id(doc), span.start_char, span.end_char))
    return spoiled


def review(gold, seeds):
    row("seed", "spoiled", "list", "found in its first 5%", "relabelled", "shifted", "dropped")
    for seed in seeds:
        corpus, docs = public_corpus("litbank")
        parts = split_corpus(docs, corpus, seed).parts
        docs = [*parts["train"], *parts["dev"]]
        spoiled = spoil(docs, random.Random(seed))
        settings = Training(model="quick")
        recipe = Recipe(corpus=corpus, settings=settings, seed=seed, cache=FOLDER / "cache")
        with contextlib.redirect_stdout(sys.stderr):
            findings = find_suspects(docs, recipe, FOLDER / "review", folds=5, workers=1)
        top = [
            (id(finding.doc), finding.suspect.gold or finding.suspect.proposal)
            for finding in findings[: len(findings) // 20]
        ]
        found = {}
        for kind, doc, start, end in spoiled:
            hit = any(doc == other and s.start < end and start < s.end for other, s in top)
            found.setdefault(kind, []).append(hit)
        shares = [[hit for hits in found.values() for hit in hits]]
        shares += [found[kind] for kind in ("relabelled", "shifted", "dropped")]
        row(seed, len(spoiled), len(findings), *(f"{mean(hits):.0%}" for hits in shares))


if __name__ == "__main__":
    benchmark = {f.__name__: f for f in (choosing, coverage, cost, review)}[sys.argv[1]]
    usual = range(30 if benchmark is coverage else 3)
    benchmark(public_corpus("litbank")[1], list(map(int, sys.argv[2:])) or usual)
