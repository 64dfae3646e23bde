"""What `fairtrain init` shows of a user's texts, and the unit that it finds in them."""

from contextlib import suppress

from ..active_learning.pool import FEWEST_UNITS, Census, Pool
from ..active_learning.test_units import require_enough_units
from ..config.corpus_file import SPLITS, CorpusFile
from ..corpus.codebook import named_labels, read_codebook
from ..corpus.convert import Conversion, convert
from ..corpus.ledger import Ledger
from ..corpus.prepare.metadata import suggest_groups
from ..corpus.reading import Source
from ..corpus.records import Record
from ..corpus.tei_headers import header_fields
from ..corpus.tokens import blank_language
from ..corpus.unannotated import Texts
from ..display.console import bullets, paragraph, printable
from ..errors import InputError, listing
from ..labelling.labels import require_enough_labels
from ..predictors.gazetteer import read_names
from ..report.terminal import conversion_text, pool_remarks
from ..splitting import messages as sentences
from ..splitting.unit_choice import count_units, first_unit, require_a_decision, values_in

_MOST_SAMPLED = 5000


def inspect_texts(corpus: CorpusFile) -> tuple[str | None, list[str]]:
    """Print what the texts hold. Return the unit that was found, and the possible groups."""
    Source(corpus, Ledger()).refuse_idle_settings()
    if codebook := read_codebook(corpus):
        print(paragraph(f"The codebook has {len(codebook):,} label(s): {listing(codebook)}."))
    if not corpus.metadata.header:
        _show_header_fields(corpus)
    conversion = convert(corpus) if corpus.source else None
    census, sample = _survey(corpus) if corpus.pool else (None, [])
    unit, remarks = _find_unit(corpus, conversion, census)
    suggested: list[str] = []
    if conversion:
        suggested = [name for name in conversion.summary["suggested_groups"] if name != unit]
        print(conversion_text(conversion.summary | {"suggested_groups": suggested}))
    if census:
        if not corpus.source and not unit:
            require_enough_units(len({census.same_units.get(key, key) for key in census.units}))
        print(f"The pool has {census.documents:,} documents with {census.words:,} words.")
        suggested = [] if corpus.groups else suggest_groups(sample, [corpus.unit, unit])
        on_groups = f"No `groups` are named. These fields could serve: {listing(suggested)}."
        if lines := [*pool_remarks(census), *([on_groups] if suggested else [])]:
            print(bullets(lines))
    if remarks:
        print(paragraph(" ".join(remarks)))
    return unit, suggested


def _find_unit(
    corpus: CorpusFile, conversion: Conversion | None, census: Census | None
) -> tuple[str | None, list[str]]:
    """Return the field to take as the unit, if the user named none, and what to say about it."""
    if corpus.has_decided_on_a_unit:
        return None, []
    values = values_in(conversion.docs, corpus) if conversion else {}
    if census and conversion:  # both must have the field
        pooled = census.possible_units
        values = {name: counts + pooled[name] for name, counts in values.items() if name in pooled}
    elif census:
        values = census.possible_units
    if unit := first_unit(values, len(SPLITS) if conversion else FEWEST_UNITS):
        remarks = [
            f"The unit is the field {unit!r}, which has {count_units(values[unit]):,} values. All "
            "texts with one value stay in one set, so the scores hold for texts that are new to "
            "the model. To treat each document by itself, set `unit: none` in the corpus file."
        ]
        ((largest, count),) = values[unit].most_common(1)
        if census and 2 * count > census.documents:
            remarks.append(
                f"Decide that before you annotate: {printable(largest)} has {count:,} of the "
                f"{census.documents:,} texts, which will serve all for training or all for testing."
            )
        return unit, remarks
    if conversion:
        require_a_decision(conversion.docs, corpus)
    remarks = [
        f"The field {name!r} has {count_units(each)} value(s), too few to be the unit, so the "
        "scores will hold for these alone."
        for name, each in values.items()
        if each
    ]
    if census and not remarks:
        remarks.append(f"{sentences.documents_as_units().text} Do so before the first round.")
    return None, remarks


def _survey(corpus: CorpusFile) -> tuple[Census, list[Record]]:
    """Check the settings of the rounds, count the pool, and keep its first texts' metadata."""
    blank_language(corpus.lang)
    labels = named_labels(corpus)
    if corpus.rounds.names:
        print(f"The list has {len(read_names(corpus.rounds.names, labels)):,} names.")
    if not corpus.source:
        require_enough_labels(labels or ["from the list"], corpus.task_kind)
    census, sample = Census(), list[Record]()
    for text in Pool(corpus).survey(census):
        if len(sample) < _MOST_SAMPLED:
            sample.append(Record(text.record.id, "", "", meta=text.record.meta))
    return census, sample


def _show_header_fields(corpus: CorpusFile) -> None:
    """List the fields of TEI headers that could serve, as options to type."""
    settings = corpus if corpus.source else Texts(corpus.pool, corpus, {}, is_pool=True).settings
    fields = {}
    with suppress(InputError):  # reading the corpus reports it, with its own settings
        fields = header_fields(Source(settings, Ledger(), annotated=False).parts)
    if fields:
        print("These fields of the TEI headers could serve as a label, a group or a unit:")
        for path, values in fields.items():
            print(f'  --header "NAME={printable(path)}"')
            shown = [f"{value[:24]} ({count})" for value, count in values.most_common(3)]
            more = f" and {len(values) - 3} more" if len(values) > 3 else ""
            print(f"      {printable(', '.join(shown))}{more}")
        print("Give each a NAME, and use that for --label, --group or --unit.\n")
