"""What `fairtrain init` shows of a user's texts, and the unit that it finds in them."""

from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ..active_learning.pool import FEWEST_UNITS, Census, Pool
from ..active_learning.test_units import require_enough_units
from ..config.corpus_file import SPLITS, CorpusFile
from ..corpus.codebook import named_labels, read_codebook
from ..corpus.convert import Conversion, convert
from ..corpus.ledger import Ledger
from ..corpus.prepare.metadata import suggest_groups
from ..corpus.reading import Source
from ..corpus.records import Record
from ..corpus.registers import read_register
from ..corpus.tei_headers import header_fields
from ..corpus.tokens import blank_language
from ..corpus.unannotated import Texts
from ..display.console import bullets, paragraph, printable
from ..errors import InputError, listing
from ..labelling.labels import require_enough_labels
from ..linking.register import PLURALS
from ..predictors.gazetteer import read_names
from ..report.facts import change_message
from ..report.terminal import conversion_text, pool_remarks
from ..splitting import messages as sentences
from ..splitting.unit_choice import count_units, first_unit, require_a_decision, values_in
from ..text.books import is_book

_MOST_SAMPLED = 5000
_FEW_FIELDS, _MOST_FIELDS = 3, 16


class Findings(NamedTuple):
    unit: str | None
    possible_groups: list[str]
    has_paratext: bool
    """Whether the texts are books, or have front matter or the like."""


def inspect_texts(corpus: CorpusFile) -> Findings:
    """Print what the texts hold."""
    Source(corpus, Ledger()).refuse_idle_settings()
    if codebook := read_codebook(corpus):
        print(paragraph(f"The codebook has {len(codebook):,} label(s): {listing(codebook)}."))
    if corpus.register_files:
        _show_register(corpus)
    try:
        conversion = convert(corpus) if corpus.source else None
    except InputError:
        _show_header_fields(corpus, _MOST_FIELDS)  # it may be the label that is missing
        raise
    census, sample, has_books = _survey(corpus) if corpus.pool else (None, [], False)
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
    if not corpus.groups:
        _show_header_fields(corpus, _FEW_FIELDS)
    has_paratext = has_books or bool(conversion and _has_paratext(conversion))
    return Findings(unit, suggested, has_paratext)


def _has_paratext(conversion: Conversion) -> bool:
    was_cut = any(entry.kind == "paratext" for entry in conversion.ledger.entries)
    return was_cut or "books" in conversion.summary or any(is_book(x.text) for x in conversion.docs)


def _show_register(corpus: CorpusFile) -> None:
    ledger = Ledger()
    entries = read_register(corpus.register_files, ledger).values()
    kinds = Counter(entry.kind for entry in entries)
    sizes = ", ".join(f"{count:,} {PLURALS[kind]}" for kind, count in kinds.most_common())
    facts = {
        "a sex": sum("sex" in entry.fields for entry in entries),
        "a year of birth": sum(entry.birth is not None for entry in entries),
        "coordinates": sum(entry.latitude is not None for entry in entries),
    }
    known = ", ".join(f"{count:,} with {fact}" for fact, count in facts.items() if count)
    print(
        paragraph(
            f"The register lists {sizes}{f' ({known})' if known else ''}. It is read where it "
            "is, so the project follows your edits. Its names serve as suggestions too."
        )
    )
    if ledger.entries and not corpus.source:  # or the conversion tells of them
        first = {entry.reason: entry for entry in reversed(ledger.entries)}
        lines = []
        for change in ledger.reasons():
            entry = first[change["reason"]]
            place = f"{entry.file}, line {entry.line}" if entry.line else entry.file
            lines.append(f"{change_message(change).text} The first is {entry.item} in {place}.")
        print(bullets(lines))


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


def _survey(corpus: CorpusFile) -> tuple[Census, list[Record], bool]:
    """Check the settings of the rounds, count the pool, and keep its first texts' metadata.

    The last value tells whether it has books, or texts whose front matter is marked.
    """
    blank_language(corpus.lang)
    labels = named_labels(corpus)
    if corpus.rounds.names:
        print(f"The list has {len(read_names(corpus.rounds.names, labels)):,} names.")
    if not corpus.source:
        require_enough_labels(labels or ["from the list"], corpus.task_kind)
    census, sample, has_books = Census(), list[Record](), False
    for text in Pool(corpus).survey(census):
        if len(sample) < _MOST_SAMPLED:
            sample.append(Record(text.record.id, "", "", meta=text.record.meta))
            has_books = has_books or text.record.is_body_alone or is_book(text.record.text)
    return census, sample, has_books


def _show_header_fields(corpus: CorpusFile, most: int) -> None:
    """List the fields of TEI headers that could serve, as options to type."""
    if corpus.metadata.header:
        return
    settings = corpus if corpus.source else Texts(corpus.pool, corpus, {}, is_pool=True).settings
    fields = {}
    with suppress(InputError):  # reading the corpus reports it, with its own settings
        fields = header_fields(Source(settings, Ledger(), annotated=False).parts)
    if fields:
        print("Fields of the TEI headers that could serve as a label, a group or a unit:")
    for path, values in islice(fields.items(), most):
        shown = ", ".join(f"{value[:16]} ({count})" for value, count in values.most_common(2))
        more = ", ..." if len(values) > 2 else ""
        print(printable(f'  --header "NAME={path}"  {shown}{more}'))
