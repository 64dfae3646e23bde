import hashlib
import io
import random
import tarfile
import threading
import time
from contextlib import suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from spacy_fairtrain import InputError
from spacy_fairtrain.config.corpus_file import Download
from spacy_fairtrain.corpus import downloader as downloading
from spacy_fairtrain.corpus import fetch as fetching

CONTENT = b"The whole text. " * 100
MANY = {f"texts/{number}.txt": CONTENT for number in range(fetching.MOST_SINGLE_FILES + 1)}


@pytest.fixture
def server(monkeypatch):
    """Serves CONTENT or `archive` on the loopback address, after the faults in `faults`.

    A fault is a word, or a status with its Retry-After. `slept` has the pauses, which take no time.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.paths.append(self.path)
            body = host.archive if self.path.endswith(".tar.gz") else CONTENT
            fault = host.faults.pop() if host.faults else None
            status, wait = fault if isinstance(fault, tuple) else (200, None)
            self.send_response(status)
            if wait is not None:
                self.send_header("Retry-After", wait)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            with suppress(ConnectionError):  # the client may have read enough
                self.wfile.write({"cut": body[:-99], "altered": body[::-1]}.get(fault, body))

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as host:
        host.faults, host.paths, host.slept = [], [], []
        host.url = f"http://127.0.0.1:{host.server_port}"
        monkeypatch.delenv("FAIRTRAIN_MIRROR", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(fetching, "FILE_URL", host.url + "/{repository}/{commit}/")
        monkeypatch.setattr(fetching, "ARCHIVE_URL", host.url + "/{commit}.tar.gz")
        monkeypatch.setattr(downloading, "time", SimpleNamespace(sleep=host.slept.append))
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()


def archive_of(contents):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in contents.items():
            member = tarfile.TarInfo(f"top/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def download_of(names, folder, **keys):
    sha = hashlib.sha256(CONTENT).hexdigest()
    (folder / "sums").write_text("".join(f"{sha}  {name}\n" for name in names))
    sums = str(folder / "sums")
    return Download(repository="a/b", commit="c" * 40, folder="f", checksums=sums, **keys)


@pytest.fixture
def download(tmp_path):
    return download_of(["texts/a b.txt"], tmp_path)


def files(assets):
    return {path.name: path.read_bytes() for path in assets.rglob("*") if path.is_file()}


@pytest.mark.parametrize("fault", [(500, None), "cut", "altered"])
def test_a_bad_download_leaves_nothing_and_the_next_run_repairs(server, download, tmp_path, fault):
    server.faults = [fault] * (downloading.RETRIES + 2)
    with pytest.raises(InputError, match="run the step again"):
        fetching.fetch(download, tmp_path / "assets")
    assert files(tmp_path / "assets") == {}
    assert fetching.fetch(download, tmp_path / "assets") == 1  # after one more fault
    assert files(tmp_path / "assets") == {"a b.txt": CONTENT}
    assert set(server.paths) == {f"/a/b/{'c' * 40}/texts/a%20b.txt"}


def test_only_an_altered_file_is_fetched_again(server, download, tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRTRAIN_MIRROR", server.url + "/mirror")
    assert [fetching.fetch(download, tmp_path) for _ in range(2)] == [1, 0]
    (tmp_path / "f/texts/a b.txt").write_text("edited")
    assert fetching.fetch(download, tmp_path) == 1
    assert server.paths == ["/mirror/f/texts/a%20b.txt"] * 2


@pytest.mark.parametrize("content", [CONTENT, b"altered"], ids=["whole", "altered"])
def test_only_listed_and_unaltered_files_leave_an_archive(server, download, tmp_path, content):
    server.archive = archive_of({"unlisted.txt": content, "texts/a b.txt": content})
    download = download.model_copy(update={"archive": True})
    if content == CONTENT:
        fetching.fetch(download, tmp_path / "assets")
        assert files(tmp_path / "assets") == {"a b.txt": CONTENT}
    else:
        with pytest.raises(InputError, match="checksum"):
            fetching.fetch(download, tmp_path / "assets")
        assert files(tmp_path / "assets") == {}


@pytest.mark.parametrize(("keys", "requests"), [({}, 1), ({"archive": False}, len(MANY))])
def test_many_files_take_one_request_and_only_the_start_of_the_archive(
    server, tmp_path, monkeypatch, keys, requests
):
    monkeypatch.setattr(fetching, "LARGEST_UNASKED_ARCHIVE", 50_000)
    server.archive = archive_of(MANY | {"whole-novels": random.Random(0).randbytes(200_000)})
    assert fetching.fetch(download_of(MANY, tmp_path, **keys), tmp_path / "assets") == len(MANY)
    assert list(files(tmp_path / "assets").values()) == list(MANY.values())
    assert len(server.paths) == requests


def test_a_large_archive_gives_way_to_single_files(server, tmp_path, monkeypatch):
    monkeypatch.setattr(fetching, "LARGEST_UNASKED_ARCHIVE", 50_000)
    first = dict(list(MANY.items())[:40])
    server.archive = archive_of(first | {"scans": random.Random(0).randbytes(200_000)} | MANY)
    fetching.fetch(download_of(MANY, tmp_path), tmp_path / "assets")
    assert list(files(tmp_path / "assets").values()) == list(MANY.values())
    assert len(server.paths) == 1 + len(MANY) - len(first)


@pytest.mark.parametrize("fault", ["cut", "altered"])
def test_a_broken_archive_is_asked_for_again(server, tmp_path, fault):
    server.archive, server.faults = archive_of(MANY), [fault]
    fetching.fetch(download_of(MANY, tmp_path, archive=True), tmp_path / "assets")
    assert len(files(tmp_path / "assets")) == len(MANY) and len(server.paths) == 2


@pytest.mark.parametrize(
    ("status", "wait", "seconds"),
    [(429, 90, 90), (403, 7, 7), (503, "a date", 120), (429, None, 60), (429, "soon", 60)],
)
def test_a_server_that_asks_for_a_wait_gets_it(
    server, download, tmp_path, capsys, status, wait, seconds
):
    wait = formatdate(time.time() + seconds, usegmt=True) if wait == "a date" else wait
    server.faults = [(status, wait)] * 4  # more often than a failure is retried
    assert fetching.fetch(download, tmp_path / "assets") == 1
    assert sum(server.slept) == pytest.approx(4 * seconds, rel=0.1)
    assert "asks for a wait of" in capsys.readouterr().err


@pytest.mark.parametrize(("wait", "slept"), [(3600, 0), (250, 500)])
def test_a_wait_past_the_limit_is_refused_and_nothing_else_is_asked(server, tmp_path, wait, slept):
    server.archive, server.faults = archive_of(MANY), [(429, wait)] * 9
    with pytest.raises(InputError, match="limits downloads.*10 minutes at most.*again later"):
        fetching.fetch(download_of(MANY, tmp_path), tmp_path / "assets")
    assert sum(server.slept) == slept and len(server.paths) == 1 + slept // wait


def test_a_file_that_is_not_there_is_not_blamed_on_the_connection(
    server, download, tmp_path, monkeypatch
):
    server.faults = [(404, None)]
    with pytest.raises(InputError, match="no such file.*`download` in the corpus file"):
        fetching.fetch(download, tmp_path / "assets")
    monkeypatch.setenv("FAIRTRAIN_MIRROR", str(tmp_path / "elsewhere"))
    with pytest.raises(InputError, match="a b.txt: The mirror lacks this file"):
        fetching.fetch(download, tmp_path / "assets")


def test_a_list_of_checksums_from_windows_is_read(server, download, tmp_path):
    line = f"{hashlib.sha256(CONTENT).hexdigest().upper()} *texts/a b.txt\r\n"
    (tmp_path / "sums").write_bytes(line.encode("utf-8-sig"))
    fetching.fetch(download, tmp_path / "assets")
    assert (tmp_path / "assets/f/texts/a b.txt").read_bytes() == CONTENT
