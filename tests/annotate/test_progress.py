from types import SimpleNamespace

import pytest

from spacy_fairtrain.annotate.run import Progress, rough_duration


@pytest.mark.parametrize(("workers", "expected"), [(1, "10 minutes"), (2, "5 minutes")])
def test_the_estimate_comes_once_and_leaves_markup_out(capsys, workers, expected):
    """101 files are three quarters markup, and the text of each takes six seconds."""
    progress = Progress(SimpleNamespace(bytes=101 * 4000), workers)
    files = ((SimpleNamespace(size=4000), SimpleNamespace(text="x" * 1000)) for _ in range(101))
    records = progress.follow(files)
    next(records), next(records)
    progress.advance(1000, 6.0)
    assert f"about {expected}," in capsys.readouterr().out
    progress.advance(1000, 6.0)
    assert not capsys.readouterr().out


def test_a_duration_is_given_in_a_unit_that_suits_it():
    durations = [rough_duration(seconds) for seconds in (43, 95, 7300, 260_000)]
    assert durations == ["40 seconds", "2 minutes", "2 hours", "3 days"]
