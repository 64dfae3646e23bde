"""Label Studio's JSON-MIN export, put into the shape of its full JSON export."""

from itertools import groupby

from .json_rows import Row, Rows

_NO_DATA = (
    "id",
    "annotator",
    "annotation_id",
    "created_at",
    "updated_at",
    "lead_time",
    "agreement",
)


def full_tasks(rows: Rows) -> Rows:
    """Pass on full tasks, and make one of the JSON-MIN rows that share an id."""
    for _, group in groupby(rows, lambda pair: _task_id(pair[1])):
        (line, first), *others = group
        if isinstance(first.get("data"), dict):
            yield line, first
            continue
        annotations = [_annotation(row) for row in (first, *(row for _, row in others))]
        task = {"id": first.get("id"), "data": _data(first), "is_minimal": True}
        yield line, task | {"annotations": list(filter(None, annotations))}


def _task_id(row: Row) -> object:
    is_minimal = not isinstance(row.get("data"), dict) and "id" in row
    return row["id"] if is_minimal else object()


def _data(row: Row) -> Row:
    return {key: cell for key, cell in row.items() if key not in _NO_DATA and not _values(cell)}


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
