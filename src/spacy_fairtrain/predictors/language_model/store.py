"""Every reply on disk, a file each, so that nothing is paid for twice."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from ...storage.files import FORMAT_VERSION, check_version, digest, write_json

Request = dict[str, Any]
"""The body of a request for a chat completion."""
TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
CUT_OFF = "the reply was cut off"


@dataclass(frozen=True)
class Reply:
    text: str
    failure: str
    """Why it is no answer, such as a refusal. Empty if the model finished."""
    model: str
    """As the server calls it."""
    date: str
    token_limit: Any = None


def token_limit(request: Request) -> Any:
    return next((request[name] for name in TOKEN_LIMITS if name in request), None)


@dataclass(frozen=True)
class ReplyStore:
    folder: Path
    address: str

    def key(self, request: Request) -> str:
        """Digest all that decides a finished reply, which the limit on its length does not."""
        deciding = {name: request[name] for name in sorted(request) if name not in TOKEN_LIMITS}
        return digest(self.address, deciding)

    def get(self, request: Request) -> Reply | None:
        """Return the kept reply, unless it is damaged, or was cut off at another limit."""
        path = self._path(request)
        try:
            stored = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        check_version(stored, path)
        try:
            reply = Reply(**{field.name: stored[field.name] for field in fields(Reply)})
        except (KeyError, TypeError):
            return None
        may_finish_now = reply.failure == CUT_OFF and reply.token_limit != token_limit(request)
        return None if may_finish_now else reply

    def put(self, request: Request, reply: Reply) -> None:
        write_json(self._path(request), {"format_version": FORMAT_VERSION, **asdict(reply)})

    def _path(self, request: Request) -> Path:
        key = self.key(request)
        return self.folder / key[:2] / f"{key[2:32]}.json"  # short, for the paths of Windows
