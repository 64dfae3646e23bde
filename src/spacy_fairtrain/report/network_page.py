"""Writing network.html, on which a network is looked at and its passages are read."""

import json
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..display.formatting import counted, number
from ..fields.bins import MISSING
from ..metrics import ALL
from ..network.dates import DateRange
from ..network.edges import Edge
from ..network.entities import Entity
from ..network.places import is_on_map
from ..storage.files import write_text
from .elements import Data, Heading, SavedFigure, Table, display_name, file_stem
from .gap_tables import position
from .link_sentences import are_as_annotated, share_sentences
from .link_tables import connection_tables, share_tables
from .network_figures import core_of, places_svg, shares_svg
from .network_sentences import NetworkSummary

PAGE = "network.html"
DECADE = "decade"
_MOST_PASSAGE_BYTES = 4_000_000
_MOST_PERSONS_BESIDE_EDGES = 3000
_MOST_SPELLINGS, _MOST_ROWS, _MOST_PLOTTED = 8, 50, 1500
_MOST_VALUES, _MOST_GROUPS, _MOST_FIGURES = 3, 24, 4
_JSON: dict[str, Any] = {"ensure_ascii": False, "separators": (",", ":")}


class _Field(NamedTuple):
    name: str
    sentences: list[str]
    figures: list[SavedFigure]
    tables: list[Table]


def write_page(summary: NetworkSummary, folder: Path) -> None:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = _JSON
    environment.filters |= {"name": display_name, "stem": file_stem}
    environment.filters |= {"position": position, "number": number}
    environment.tests["heading"] = lambda row: isinstance(row, Heading)
    environment.globals |= {"setting": f"{summary.title}.", "page_title": summary.title}
    mapped = list(filter(is_on_map, summary.places))
    unmapped = [each for each in summary.places if not is_on_map(each)]
    shares, facts = summary.shares.table, summary.facts
    page = environment.get_template(PAGE).render(
        summary=summary,
        built=summary.built,
        data=_data(summary),
        error_tables=connection_tables(facts) if facts and summary.has_models_names else [],
        maps=_maps(mapped[:_MOST_PLOTTED], len(mapped)) if mapped else [],
        place_tables=[
            _place_table(places, which)
            for places, which in ((mapped, "with"), (unmapped, "without"))
            if places
        ],
        fields=[_field(str(name), rows) for name, rows in shares.groupby("field", sort=False)],
    )
    write_text(folder / PAGE, page.encode(errors="replace").decode())


def _data(summary: NetworkSummary) -> dict[str, Any]:
    built = summary.built
    joined = {end for edge in built.heaviest for end in (edge.source, edge.target)}
    persons = [
        each
        for rank, each in enumerate(summary.persons)
        if rank < _MOST_PERSONS_BESIDE_EDGES or each.entry.id in joined
    ]
    numbers = {each.entry.id: rank for rank, each in enumerate(persons)}
    return {
        "within": built.within,
        "persons": [_person(each, built.degrees[each.entry.id]) for each in persons],
        "edges": [
            [numbers[edge.source], numbers[edge.target], edge.weight, _years(edge.dates), passages]
            for edge, passages in zip(built.heaviest, _passages(built.heaviest), strict=True)
        ],
    }


def _person(person: Entity, degree: int) -> dict[str, Any]:
    entry = person.entry
    life = f"{entry.birth or '?'}–{entry.death or '?'}" if entry.birth or entry.death else ""
    is_outside = not person.is_in_register
    identifier = "" if person.status == "proposed" else entry.id
    about = [life, identifier, "linked to no register" if is_outside else ""]
    return {
        "name": display_name(entry.name),
        "about": ", ".join(filter(None, about)),
        "isOutside": is_outside,
        "mentions": person.mentions,
        "documents": person.documents,
        "degree": degree,
        "spellings": [display_name(x) for x, _ in person.spellings.most_common(_MOST_SPELLINGS)],
    }


def _passages(edges: Sequence[Edge]) -> list[list[Any]]:
    """Give each edge its first passage, then its second, and so on while there is room."""
    kept: list[list[Any]] = [[] for _ in edges]
    turns = sorted(
        (turn, rank) for rank, edge in enumerate(edges) for turn in range(len(edge.evidence))
    )
    evidence = (edges[rank].evidence[turn] for turn, rank in turns)
    passages = [[x.document, x.date, x.probability, x.made_by, x.pieces] for x in evidence]
    sizes = accumulate(len(json.dumps(each, **_JSON).encode()) for each in passages)
    for (_, rank), passage, size in zip(turns, passages, sizes, strict=True):
        if size > _MOST_PASSAGE_BYTES:
            break
        kept[rank].append(passage)
    return kept


def _years(dates: DateRange) -> str:
    if not (dates.first and dates.last):
        return ""
    return "–".join(map(str, dict.fromkeys([dates.first.first_year, dates.last.last_year])))


def _maps(places: Sequence[Entity], total: int) -> list[SavedFigure]:
    def figure(name: str, shown: Sequence[Entity], opening: str) -> SavedFigure:
        caption = (
            f"{opening}. A circle's area is its uncorrected number of mentions; the largest has "
            f"{shown[0].mentions:,}."
        )
        rows = [(x.entry.name, x.entry.longitude, x.entry.latitude, x.mentions) for x in shown]
        data = Data(["name", "longitude", "latitude", "mentions"], rows)
        return SavedFigure(name, caption, places_svg(shown, shown[0].mentions), data, name)

    which = f"The {len(places):,} commonest of the" if len(places) < total else "The"
    figures = [figure("places", places, f"{which} {counted(total, 'place')} with coordinates")]
    if core := core_of(places):
        opening = f"Where most mentions lie: {len(core):,} of the {total:,} places with coordinates"
        figures.append(figure("central places", core, opening))
    return figures


def _place_table(places: Sequence[Entity], which: str) -> Table:
    rows = [
        (display_name(each.entry.name), each.mentions, each.documents, _years(each.dates))
        for each in places[:_MOST_ROWS]
    ]
    first = f"The {len(rows)} commonest of the" if len(rows) < len(places) else "The"
    caption = f"{first} {counted(len(places), 'place')} {which} coordinates. Uncorrected counts."
    header = ["place", "mentions", "documents", "years"]
    return Table.plain(f"places {which} coordinates", caption, header, rows)


def _field(name: str, rows: pd.DataFrame) -> _Field:
    known = rows[rows["group"] != MISSING]
    sizes = known.groupby("attribute", sort=False)["group"].nunique()
    usable = sizes[sizes.between(2, _MOST_GROUPS)].index.tolist()
    # Two decades may be two years, and then say less than the corpus's own groups.
    usable.sort(key=lambda each: (each == DECADE) != (sizes.get(DECADE, 0) > 2))
    figures = [_shares_figure(name, rows, each) for each in usable[:_MOST_FIGURES] or [ALL]]
    return _Field(name, share_sentences(rows), figures, share_tables(rows))


def _shares_figure(name: str, rows: pd.DataFrame, attribute: str) -> SavedFigure:
    overall = rows[rows["attribute"] == ALL].sort_values("raw", ascending=False)
    values = overall["value"].tolist()[:_MOST_VALUES]
    own = rows[rows["attribute"] == attribute]
    shown = own[(own["group"] != MISSING) & own["value"].isin(values)]
    by = "" if attribute == ALL else f", by the text's {attribute}"
    caption = f"Share of the mentions for which the register gives the {name}{by}."
    if len(overall) > _MOST_VALUES:
        caption += f" The {_MOST_VALUES} commonest of {len(overall)} values."
    if (own["group"] == MISSING).any():
        caption += f" Texts with no {attribute} are left out."
    if is_annotated := are_as_annotated(shown):
        caption += " People annotated all the texts, so these are their counts."
    elif shown["share"].isna().any():
        caption += " A cross alone means that the annotated texts allow no correction."
    data = Data(list(shown.columns), list(shown.itertuples(index=False)))
    svg = shares_svg(shown, values, name, is_annotated=is_annotated)
    return SavedFigure(f"figure of {name}{by}", caption, svg, data, f"{name}{by}")
