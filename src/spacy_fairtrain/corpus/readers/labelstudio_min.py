"""Label Studio's JSON-MIN export, put into the shape of its full JSON export."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from .json_rows import Row

_OF_THE_WORK = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")


def full_tasks(rows: Iterable[tuple[int | None, Row]]) -> Iterator[tuple[int | None, Row]]:
    """Pass on full tasks, and make one of the JSON-MIN rows that share an id."""
    for _, group in groupby(rows, lambda pair: _task_id(pair[1])):
        (line, first), *others = group
        if isinstance(first.get("data"), dict):
            yield line, first
            continue
        annotations = [_annotation(row) for row in (first, *(row for _, row in others))]
        data = _data(first)
        yield (
            line,
            {
                "id": first.get("id"),
                "data": data,
                "annotations": [annotation for annotation in annotations if annotation],
                "is_minimal": True,
            },
        )


def _task_id(row: Row) -> object:
    is_minimal = not isinstance(row.get("data"), dict) and "id" in row
    return row["id"] if is_minimal else object()


def _data(row: Row) -> Row:
    return {
        key: value
        for key, value in row.items()
        if key not in ("id", *_OF_THE_WORK) and not _values(value)
    }


def _values(cell: object) -> list[Row]:
    """Return the answers in a cell. A single choice is a bare string, and passes for data."""
    items = cell if isinstance(cell, list) else [cell]
    kinds = {"labels", "choices", "number", "rating", "taxonomy", "start"}
    return [item for item in items if isinstance(item, dict) and not kinds.isdisjoint(item)]


def _annotation(row: Row) -> Row | None:
    results = [
        {"from_name": control, "value": value}
        for control, cell in row.items()
        for value in _values(cell)
    ]
    if not results and not row.get("annotation_id"):
        return None
    return {
        "completed_by": row.get("annotator"),
        "updated_at": row.get("updated_at"),
        "result": results,
        "data": _data(row),
    }
