"""A BERT with random weights that is written without torch, and a loopback hub that serves it."""

import hashlib
import json
import string
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import numpy as np
from safetensors.numpy import save

WIDTH = 8
LETTERS = string.ascii_letters + ".é"
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *(f"##{c}" for c in LETTERS)]


def encoder_files(seed=0, **config):
    """Return each file's name and bytes."""
    rng, size = np.random.default_rng(seed), len(PIECES) + 4
    shapes = {"word": size, "position": 66, "token_type": 2}
    shapes = {f"embeddings.{kind}_embeddings.weight": (n, WIDTH) for kind, n in shapes.items()}
    products = "attention.self.query attention.self.key attention.self.value attention.output.dense"
    for part in [*products.split(), "intermediate.dense", "output.dense"]:
        shapes[f"encoder.layer.0.{part}.weight"] = (WIDTH, WIDTH)
        shapes[f"encoder.layer.0.{part}.bias"] = (WIDTH,)
    for part in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        shapes |= {f"{part}.LayerNorm.{kind}": (WIDTH,) for kind in ("weight", "bias")}
    weights = {name: rng.normal(size=shape).astype("float32") for name, shape in shapes.items()}
    usual = {"model_type": "bert", "vocab_size": size, "max_position_embeddings": 66}
    usual |= {"hidden_size": WIDTH, "intermediate_size": WIDTH}
    usual |= {"num_hidden_layers": 1, "num_attention_heads": 2}
    return {
        "config.json": json.dumps(usual | config).encode(),
        "model.safetensors": save(weights, {"format": "pt"}),
        "vocab.txt": "\n".join(PIECES).encode(),
    }


def write_files(folder, files):
    """Write bytes as they are, and anything else as JSON."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        is_bytes = isinstance(content, bytes)
        (folder / name).write_bytes(content if is_bytes else json.dumps(content).encode())
    return str(folder)


class _Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.requests.append(path)
        if path == "/api/models/some/encoder/refs":
            proposals = [
                {"name": ref.split("/")[-1], "ref": ref, "targetCommit": commit}
                for ref, commit in hub.branches.items()
                if ref != "main"
            ]
            refs = {"branches": [], "converts": [], "tags": [], "pullRequests": proposals}
            return self.answer(200, {}, json.dumps(refs).encode())
        if hub.refusal:
            return self.answer(*hub.refusal)
        if not path.startswith("/some/encoder/resolve/"):
            return self.answer(404, {"X-Error-Code": "RepoNotFound"})
        revision, _, file = path.removeprefix("/some/encoder/resolve/").partition("/")
        commit = hub.branches.get(unquote(revision), revision)
        if commit not in hub.commits:
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        if (body := hub.commits[commit].get(file)) is None:
            cause = {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
            return self.answer(404, {} if hub.is_mirror else cause)
        headers = {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha256(body).hexdigest()}"'}
        return self.answer(200, headers, body, is_cut=file == hub.cut)

    do_HEAD = do_GET

    def answer(self, status, headers, body=b"", is_cut=False):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET" and not is_cut:
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def loopback_hub():
    """Serve the model some/encoder: `commits` has the files of each, and `branches` the commits.

    `refusal` is a status and headers for every request, and `cut` a file that never arrives.
    One that `is_mirror` does not say why it answers 404.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as hub:
        hub.commits, hub.branches, hub.requests, hub.refusal, hub.cut = {}, {}, [], None, None
        hub.is_mirror = False
        hub.url = f"http://127.0.0.1:{hub.server_port}"
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown()
