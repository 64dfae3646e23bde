"""A methods paragraph for a paper, true to the run."""

from collections.abc import Iterator, Mapping
from typing import Any

from .. import __version__
from ..audit.result import Audit
from ..display.formatting import counted
from ..metrics import ALL, METRICS
from ..models import all_model_kinds
from ..models.base import describe_network
from .facts import Facts
from .score_sentences import books_sentence

_AUGMENTATIONS = {
    "names": "other names",
    "pairs": "swapped words",
    "old_spelling": "old spellings at a rate of {}",
    "ocr": "simulated OCR errors at a rate of {}",
}
_REFERENCES = {
    "Donner and Zou 2012": (
        "Donner, A. and Zou, G. Y. (2012). Closed-form confidence intervals for functions of the "
        "normal mean and standard deviation. Statistical Methods in Medical Research 21(4), "
        "347–359."
    ),
    "Dunn 1961": (
        "Dunn, O. J. (1961). Multiple comparisons among means. Journal of the American Statistical "
        "Association 56(293), 52–64."
    ),
    "Efron 1982": (
        "Efron, B. (1982). The Jackknife, the Bootstrap and Other Resampling Plans. Philadelphia: "
        "SIAM."
    ),
    "Feldman et al. 2015": (
        "Feldman, M., Friedler, S. A., Moeller, J., Scheidegger, C. and Venkatasubramanian, S. "
        "(2015). Certifying and removing disparate impact. Proceedings of the 21st ACM SIGKDD "
        "International Conference on Knowledge Discovery and Data Mining, 259–268."
    ),
    "Honnibal et al. 2020": (
        "Honnibal, M., Montani, I., Van Landeghem, S. and Boyd, A. (2020). spaCy: Industrial-"
        "strength Natural Language Processing in Python. doi:10.5281/zenodo.1212303."
    ),
    "Kish 1965": "Kish, L. (1965). Survey Sampling. New York: Wiley.",
    "Wilson 1927": (
        "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical "
        "inference. Journal of the American Statistical Association 22, 209–212."
    ),
}


def methods(facts: Facts) -> str:
    """Describe the data, the model and the statistics."""
    sentences = [*_corpus(facts), *_held_out_texts(facts)]
    if facts.training:
        sentences += _model(facts.audit, facts.training)
    if facts.language_model:
        sentences.append(facts.language_model)
    return " ".join([*sentences, *_statistics(facts)])


def references(facts: Facts) -> list[str]:
    """List the works that the methods cite."""
    text = methods(facts)
    return [reference for citation, reference in _REFERENCES.items() if citation in text]


def _corpus(facts: Facts) -> Iterator[str]:
    if facts.corpus and facts.conversion:
        credit = f" [{facts.corpus.credit}]" if facts.corpus.credit else ""
        item = facts.corpus.task_kind.item
        documents = counted(facts.conversion["documents"], item)
        size = f"{documents} and {facts.conversion['words']:,} tokens"
        pool = facts.conversion.get("pool")
        if pool:
            of_pool = f"a pool of {pool['documents']:,} documents and {pool['words']:,} words"
            size = f"{size} annotated, and {of_pool}" if facts.corpus.sources() else of_pool
        yield f"We used {facts.corpus.title or 'our corpus'}{credit}, with {size}."
        if facts.corpus.paratext == "leave_out":
            yield "Title pages, tables of contents, and front and back matter were left out."
        if books := facts.conversion.get("books"):
            yield books_sentence(books)
            yield "Each text counted equally, and its passages' predictions were averaged."
        if unchecked := facts.conversion.get("unchecked_words"):
            yield f"{unchecked:,} tokens had unchecked labels, and served only for training."
        if facts.conversion["reviewed"]:
            yield "Annotations that out-of-fold predictions called into doubt were checked again."
        if facts.corpus.note:
            yield facts.corpus.note.strip()


def _held_out_texts(facts: Facts) -> Iterator[str]:
    if facts.folds:
        yield (
            f"We ran {len(facts.folds)}-fold cross-validation (seed {facts.folds[0]['seed']}), "
            f"stratified by label and group and with each {facts.audit.unit} "
            "kept within one fold. Each fold chose its model on a development set of its own, "
            "and we scored the pooled held-out predictions."
        )
    elif facts.split:
        if not facts.corpus or facts.corpus.source:
            yield from _split(facts.split, (facts.corpus or facts.audit).task_kind.item)
        if pool := (facts.conversion or {}).get("pool"):
            yield from _rounds(pool, facts.split["unit"])
    else:
        yield f"We audited predictions on {facts.audit.groups['items'].iloc[0]:,} texts."


def _rounds(pool: Mapping[str, Any], unit: str) -> Iterator[str]:
    train, test = (sum(each[role] for each in pool["rounds"]) for role in ("train", "test"))
    yield (
        f"We annotated passages from the pool in {len(pool['rounds'])} round(s), having assigned "
        f"each {unit} at random, within groups, to "
        f"either training or testing. The training passages ({train:,} words) were chosen for "
        "variety and, once there was a model, by its uncertainty, and could carry suggestions."
    )
    if test:
        yield (
            f"The test passages ({test:,} words) were drawn at random and annotated without "
            "suggestions, and the scores weight them by the inverse of their sampling rate."
        )
    if skipped := pool.get("skipped_test_passages"):
        yield f"The annotators skipped {counted(skipped, 'further test passage')}."
    if people := pool.get("annotators"):
        yield (
            f"The annotations are the work of {counted(people, 'annotator')}, with suggestions on "
            f"screen for {counted(pool['with_suggestions'], 'passage')}."
        )
    if disputed := pool.get("disputed"):
        yield (
            f"On {counted(disputed, 'passage')} they disagreed, and the majority or, in a tie, the "
            "first annotator decided."
        )


def _split(split: Mapping[str, Any], item: str = "document") -> Iterator[str]:
    train, dev, test = (split["sizes"][name]["documents"] for name in ("train", "dev", "test"))
    how = "We followed the given split"
    if not split["given"]:
        how = (
            f"Keeping each {split['unit']} whole, and stratifying by label and group (seed "
            f"{split['seed']}), we split it"
        )
    yield (
        f"{how} into {train:,} training, {dev:,} development and {test:,} test {item}s, and "
        "report scores on the test set."
    )
    codes = {message["code"] for message in split["messages"]}
    if "shared_units_left_out" in codes:
        yield f"Each {split['unit']} that it put in several sets was kept in one alone."
    if "copies_left_out" in codes:
        yield "We left out the texts and passages that repeat a held-out text."
    if "leak" in codes:
        yield "This split shares units or texts between its sets, which may raise the scores."


def _model(audit: Audit, training: Mapping[str, Any]) -> Iterator[str]:
    settings = training["settings"]
    if kind := all_model_kinds().get(training["model"]):
        encoder = training["encoder"]
        if commit := training.get("encoder_revision"):
            encoder = f"{encoder} (revision {commit})"
        model = kind.describe(audit.task_kind, settings, encoder)
    else:
        model = describe_network("trained from our own configuration", settings)
    yield (
        f"The model (seed {training['seed']}), in spaCy {training['versions']['spacy']} (Honnibal "
        f"et al. 2020), was {model}."
    )
    if silver := training.get("silver"):
        yield (
            f"Before our annotations, it learnt from {silver['words']:,} words outside the test "
            f"and development units, as labelled by {silver['start']}."
        )
    if training.get("precision") == "int8":
        yield "The encoder was quantised to 8-bit integers."
    if settings.get("mask_names"):
        yield "Words that are capitalised within a sentence were masked as proper names."
    if settings["oversample"]:
        yield f"The training set was oversampled by {', '.join(settings['oversample'])}."
    changes = training["augmenter"]
    if made := [
        text.format(changes[key]) for key, text in _AUGMENTATIONS.items() if changes.get(key)
    ]:
        yield f"It was also trained on copies of the training texts with {' and '.join(made)}."


def _statistics(facts: Facts) -> Iterator[str]:
    audit = facts.audit
    yield from _scoring(audit)
    intervals = "t intervals from a jackknife (Efron 1982)"
    if METRICS[audit.task_kind.headline_metric].proportion:
        intervals = (
            "Wilson intervals (Wilson 1927) at an effective sample size (Kish 1965) from a "
            "jackknife (Efron 1982)"
        )
        if len(audit.ratios):
            intervals += ", with the clustering partly pooled over an attribute's groups"
    yield (
        f"The 95% intervals, computed with spacy-fairtrain {__version__}, treat each {audit.unit} "
        f"(n = {audit.groups['units'].iloc[0]:,}) as one independent observation; they are "
        f"{intervals}."
    )
    if rare := facts.scores.get("rare_labels"):
        yield f"Means over labels leave out {len(rare)} with fewer than five training texts."
    if facts.training:
        yield "They do not include the variation between training runs."
    if not facts.fails_baseline:
        yield from _comparing(facts)


def _scoring(audit: Audit) -> Iterator[str]:
    metrics = set(audit.overall["metric"])
    if audit.task_kind.has_setting("matching"):
        overlaps = any(message.code == "overlap_counts" for message in audit.messages)
        boundaries = "overlap" if overlaps else "match exactly"
        yield f"A span counts as found if its label matches and its boundaries {boundaries}."
    if "exact_match" in metrics:
        yield (
            "Answers were scored by exact match and by the F1 of their words against the best gold "
            "answer, ignoring case, punctuation and English articles; in scripts without spaces "
            "each character is a word."
        )
    if "chrf" in metrics:
        yield (
            "chrF and BLEU were computed with sacreBLEU from counts pooled over the texts, the "
            "error rates from pooled edit distances, and ROUGE-L is the mean over texts."
        )


def _comparing(facts: Facts) -> Iterator[str]:
    audit = facts.audit
    if len(audit.ratios):
        chosen = audit.groups[audit.groups["reference"] & (audit.groups["attribute"] != ALL)]
        compared = "; ".join(f"{row.attribute} against {row.group}" for row in chosen.itertuples())
        yield (
            f"We compared each group with a reference group ({compared}) by ratios of rates, with "
            "MOVER intervals (Donner and Zou 2012), set against the conventional band of "
            f"{audit.band} (compare Feldman et al. 2015)."
        )
    if len(audit.adjusted):
        pairs = audit.adjusted.drop_duplicates(["attribute", "adjusted_for"]).itertuples()
        adjusted = "; ".join(f"{row.attribute} for {row.adjusted_for}" for row in pairs)
        yield f"We also adjusted the ratios by direct standardisation ({adjusted})."
    if len(audit.trends):
        yield (
            f"Trends along {', '.join(dict.fromkeys(audit.trends['attribute']))} are weighted "
            "least-squares lines through the rates, with jackknife intervals."
        )
    if len(audit.ratios) or len(audit.trends):
        count = f" over {facts.comparisons:,} comparisons" if facts.comparisons else ""
        yield (
            "We report a gap only where it survives a weighted Bonferroni correction (Dunn 1961) "
            f"at 5%{count}."
        )
