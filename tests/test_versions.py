import pytest

from spacy_fairtrain.storage import versions

CODE = '''
"""A docstring."""
TITLES = "mr mrs".split()
def train(rate=0.1, key="dev_loss"):  # a comment
    print(f"Training for {rate} hours.")
    raise InputError("It failed.")
'''


@pytest.mark.parametrize(
    ("place", "old", "new", "retrains"),
    [
        ("training/a.py", "A docstring.", "Other", False),
        ("training/a.py", "a comment", "another", False),
        ("training/a.py", "Training for {rate} hours.", "{key} takes {rate:.1f} h", False),
        ("training/a.py", '"It failed."', '"Alas.", "Try again."', False),
        ("report/a.py", "0.1", "0.2", False),
        ("training/a.py", "0.1", "0.2", True),
        ("training/a.py", "dev_loss", "score", True),
        ("training/a.py", "mr mrs", "mr mrs dr", True),
        ("new/deeper/a.py", "0.1", "0.2", True),
    ],
)
def test_a_change_of_behaviour_retrains_and_one_of_wording_does_not(
    tmp_path, monkeypatch, place, old, new, retrains
):
    monkeypatch.setattr(versions, "PACKAGE", tmp_path)
    (tmp_path / place).parent.mkdir(parents=True)
    training, library = set(), set()
    for code in (CODE, CODE.replace(old, new)):
        (tmp_path / place).write_text(code)
        training.add(versions.training_digest.__wrapped__())
        library.add(versions.library_digest.__wrapped__())
    assert (len(training) == 2, len(library)) == (retrains, 2)
