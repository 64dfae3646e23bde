import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from spacy_fairtrain import InputError
from spacy_fairtrain.corpus import fetch as fetching
from spacy_fairtrain.corpus.settings import Download

CONTENT = b"The whole text. " * 100


@pytest.fixture
def server(monkeypatch):
    """Serves `body` on the loopback address, after the faults in `faults`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.paths.append(self.path)
            fault = host.faults.pop() if host.faults else None
            self.send_response(404 if fault == "missing" else 200)
            self.send_header("Content-Length", str(len(host.body)))
            self.end_headers()
            self.wfile.write(
                {"cut": host.body[:9], "altered": host.body[::-1]}.get(fault, host.body)
            )

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as host:
        host.body, host.faults, host.paths = CONTENT, [], []
        host.url = f"http://127.0.0.1:{host.server_port}"
        monkeypatch.delenv("FAIRTRAIN_MIRROR", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(fetching, "FILE_URL", host.url + "/{repository}/{commit}/")
        monkeypatch.setattr(fetching, "ARCHIVE_URL", host.url + "/{commit}.tar.gz")
        monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()


@pytest.fixture
def download(tmp_path):
    (tmp_path / "sums").write_text(f"{hashlib.sha256(CONTENT).hexdigest()}  texts/a b.txt\n")
    return Download(repository="a/b", commit="c" * 40, folder="f", checksums=str(tmp_path / "sums"))


def files(assets):
    return {path.name: path.read_bytes() for path in assets.rglob("*") if path.is_file()}


@pytest.mark.parametrize("fault", ["missing", "cut", "altered"])
def test_a_bad_download_leaves_nothing_and_the_next_run_repairs(server, download, tmp_path, fault):
    server.faults = [fault] * (fetching.RETRIES + 2)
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
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name in ("top/unlisted.txt", "top/texts/a b.txt"):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    server.body, download = buffer.getvalue(), download.model_copy(update={"archive": True})
    if content == CONTENT:
        fetching.fetch(download, tmp_path / "assets")
        assert files(tmp_path / "assets") == {"a b.txt": CONTENT}
    else:
        with pytest.raises(InputError, match="checksum"):
            fetching.fetch(download, tmp_path / "assets")
        assert files(tmp_path / "assets") == {}
