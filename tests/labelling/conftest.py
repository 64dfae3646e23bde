import pytest
from annotating import Team


@pytest.fixture
def team(tmp_path, monkeypatch):
    """Makes a team in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Team
