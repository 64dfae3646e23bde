"""An OpenAI-compatible server on loopback, which says what a test tells it to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Http(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


def completion(content, finish_reason="stop", model="mock-1", **message):
    if not isinstance(content, str | None):
        content = json.dumps(content)
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return Http({"model": model, "choices": [choice]})


def entities(*pairs):
    return {"entities": [{"text": text, "label": label} for text, label in pairs]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = request["messages"][-1]["content"]
        self.server.requests.append(request)
        self.server.texts.append(text)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        said = self.server.answer(text)
        if self.path != "/v1/chat/completions":
            said = Http({"error": {"message": "Not found"}}, 404)
        body, status, headers = said if isinstance(said, Http) else completion(said)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in (usual | dict(headers)).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(answer=lambda text: entities()):
    """`answer` takes the text, and gives a reply's content or an Http."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests, server.texts, server.headers = answer, [], [], []
        server.address = f"http://127.0.0.1:{server.server_port}/v1"
        server.options = ["--address", server.address, "--language-model", "mock"]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
