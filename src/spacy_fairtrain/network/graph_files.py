"""The network as GEXF, as Gephi's two tables, and as a table of its evidence."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lxml import etree
from tqdm import tqdm

from ..storage.files import csv_writer, write_csv
from ..text.xml_text import NOT_XML
from .edges import Edge, Edges, Evidence
from .entities import Entity, columns_of

GEXF, NODES, EDGES, EVIDENCE = "network.gexf", "nodes.csv", "edges.csv", "evidence.csv"
_NAMESPACE = "http://www.gexf.net/1.2draft"  # the newest that every networkx and Gephi reads
_NOT_FOR_NODES = ("id", "kind", "name", "latitude", "longitude")
_EDGE_COLUMNS = (
    *("documents", "first_date", "last_date", "first_year", "last_year"),
    *("by_people", "link_probability", "evidence", "excerpt"),
)
_TYPES = {"link_probability": "double"} | dict.fromkeys(
    (
        *("mentions", "documents", "connections", "by_people"),
        *("linked_by_people", "linked_by_rule"),
        *("first_year", "last_year", "birth", "death"),
    ),
    "integer",
)
_MOST_CITED = 10


def write_graph(
    folder: Path, persons: Sequence[Entity], edges: Edges, degrees: Counter[str]
) -> None:
    names = ["connections", *(x for x in columns_of(persons) if x not in _NOT_FOR_NODES)]
    nodes: list[dict[str, Any]] = [
        each.columns() | {"connections": degrees[each.entry.id]} for each in persons
    ]
    rows = ([node["id"], node["name"], *map(node.get, names)] for node in nodes)
    write_csv(folder / NODES, ["Id", "Label", *names], rows)
    with (
        (folder / GEXF).open("wb") as stream,
        etree.xmlfile(stream, encoding="UTF-8") as xml,
    ):
        xml.write_declaration()
        with (
            xml.element("gexf", xmlns=_NAMESPACE, version="1.2"),
            xml.element("graph", defaultedgetype="undirected", mode="static"),
        ):
            xml.write("\n", _declared("node", names), "\n", _declared("edge", _EDGE_COLUMNS), "\n")
            with xml.element("nodes"):
                for node in nodes:
                    own = {"id": _identifier(node["id"]), "label": NOT_XML.sub(" ", node["name"])}
                    xml.write("\n", _element("node", own, names, node))
            with xml.element("edges"):
                total = degrees.total() // 2
                shown = tqdm(edges, "Writing edges", total, disable=None, delay=1, leave=False)
                _write_edges(folder, shown, {node["id"]: node["name"] for node in nodes}, xml)


def _write_edges(folder: Path, edges: Iterable[Edge], names: Mapping[str, str], xml: Any) -> None:
    of_edges = ["Source", "Target", "Type", "Id", "Weight", "source_name", "target_name"]
    of_evidence = ["edge", "source", "target", *Evidence._fields[:-1], "excerpt"]
    with (
        csv_writer(folder / EDGES, [*of_edges, *_EDGE_COLUMNS]) as write_edge,
        csv_writer(folder / EVIDENCE, of_evidence) as write_evidence,
    ):
        for number, edge in enumerate(edges, 1):
            ends, values = (edge.source, edge.target), _columns(edge)
            row = [*ends, "Undirected", number, edge.weight, *(names[end] for end in ends)]
            write_edge([*row, *map(values.get, _EDGE_COLUMNS)])
            for each in edge.evidence:
                write_evidence([number, *ends, *each[:-1], each.excerpt])
            source, target = map(_identifier, ends)
            own = {"id": str(number), "source": source, "target": target}
            own["weight"] = str(edge.weight)
            xml.write("\n", _element("edge", own, _EDGE_COLUMNS, values))


def _columns(edge: Edge) -> dict[str, Any]:
    cited = [
        f"{x.document} {x.source_start}-{x.source_end} {x.target_start}-{x.target_end}"
        for x in edge.evidence[:_MOST_CITED]
    ]
    if edge.weight > _MOST_CITED:
        cited.append(f"{edge.weight - _MOST_CITED} more in {EVIDENCE}")
    return {
        "documents": edge.documents,
        **edge.dates.columns(),
        "by_people": edge.by_people,
        "link_probability": edge.probability,
        "evidence": "; ".join(cited),
        "excerpt": " ".join(edge.evidence[0].excerpt.split()),
    }


def _identifier(key: str) -> str:
    """Spell out what XML forbids, since a blank in its place could make two ids one."""
    return NOT_XML.sub(lambda match: f"\\u{ord(match[0]):04x}", key)


def _declared(kind: str, names: Sequence[str]) -> Any:
    element = etree.Element("attributes", {"class": kind, "mode": "static"})
    for number, name in enumerate(names):
        title, of_type = NOT_XML.sub(" ", name), _TYPES.get(name, "string")
        etree.SubElement(element, "attribute", id=f"{kind}{number}", title=title, type=of_type)
    return element


def _element(kind: str, own: dict[str, str], names: Sequence[str], values: dict[str, Any]) -> Any:
    element = etree.Element(kind, own)
    holder = etree.SubElement(element, "attvalues")
    for number, name in enumerate(names):
        if (value := values.get(name)) is not None:
            written = {"for": f"{kind}{number}", "value": NOT_XML.sub(" ", str(value))}
            etree.SubElement(holder, "attvalue", written)
    return element
