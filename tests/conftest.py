import os
import string
from unittest import mock

import pytest
from browsers import PROGRAMS, launched, program_of
from helpers import ROOT, Project, sample_rows
from hypothesis import HealthCheck, Phase, settings

os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    phases=[Phase.generate],  # shrinking a failure can take minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")
    parser.addoption("--need-browsers", action="store_true", help="fail if a browser is missing")
    parser.addoption("--rest", action="store_true", help="only what the last run has skipped")
    parser.addoption("--gpu-id", type=int, default=0, help="the GPU for the tests marked `gpu`")
    parser.addoption("--mangle", type=int, default=20, help="mangled copies to read of each case")


def pytest_terminal_summary(terminalreporter, config):
    if hasattr(config, "cache") and not config.getoption("--rest"):
        config.cache.set(
            "skipped", [each.nodeid for each in terminalreporter.stats.get("skipped", ())]
        )


def pytest_collection_modifyitems(config, items):
    if config.getoption("--rest"):
        skipped = tuple(config.cache.get("skipped", ()))  # tests, or whole files
        items[:] = [item for item in items if item.nodeid.startswith(skipped)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True, scope="session")
def subprocesses_without_torch():
    paths = [str(ROOT / "tests" / "without_torch"), os.environ.get("PYTHONPATH")]
    with mock.patch.dict(os.environ, PYTHONPATH=os.pathsep.join(filter(None, paths))):
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "my project")


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, tmp_path_factory):
    """Chromium, then Firefox. For one module, since Playwright holds the event loop meanwhile."""
    name = request.param
    if not program_of(name):
        give_up = pytest.fail if request.config.getoption("--need-browsers") else pytest.skip
        give_up(f"{name} is not on PATH")
    with launched(name, tmp_path_factory.mktemp("downloads")) as running:
        yield running


@pytest.fixture
def opened(browser):
    """Open a page that is one file. It must log no error, and ask for nothing."""
    pages, trouble = [], []

    def open_page(path, width=1280, height=720, fragment=""):
        pages.append(page := browser.context.new_page())
        page.set_viewport_size({"width": width, "height": height})
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        own = (path.as_uri(), "blob:", "data:")
        page.on("request", lambda asked: asked.url.startswith(own) or trouble.append(asked.url))
        page.goto(path.as_uri() + fragment)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """An untrained BERT of 64 positions, whose wordpieces are the sample's words and letters."""
    pytest.importorskip("spacy_transformers")
    import torch
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder = tmp_path_factory.mktemp("encoder")
    clean = " ".join(row["text"] for row in sample_rows() if row["meta"]["ocr"] == "good")
    letters = string.ascii_lowercase + string.digits + ".,"
    words = sorted({word.strip(".,") for word in clean.lower().split()} | set(letters))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *(f"##{c}" for c in letters)]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    BertTokenizerFast.from_pretrained(folder, model_max_length=64).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 32, "max_position_embeddings": 66}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=2, num_attention_heads=2, **shape)
    BertModel(config).save_pretrained(folder)
    return str(folder)
