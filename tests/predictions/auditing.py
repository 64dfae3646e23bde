"""Running `fairtrain audit` without its report, which would take most of a test's time."""

import json

from helpers import one

from spacy_fairtrain import cli
from spacy_fairtrain.standalone.audit import score_systems


def scored(*arguments):
    args = cli._parser().parse_args(["audit", *map(str, arguments), "--output", "unused"])
    cli.audit._check(args)
    return score_systems(cli.audit._request(args))


def audited(*arguments):
    (system,) = scored(*arguments)
    return system.audit


def value(audit, metric, label="(all)"):
    return one(audit.overall, metric=metric, label=label)["value"]


def strict_counts(audit):
    """Right hits, false hits and misses."""
    recall, precision = (
        one(audit.overall, metric=name, label="(all)") for name in ("recall", "precision")
    )
    right = recall["numerator"]
    return right, precision["denominator"] - right, recall["denominator"] - right


def write(path, content):
    """Write a text, the rows of JSON Lines, or one JSON object."""
    if isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def notes(audit):
    return " ".join(audit.notes)
