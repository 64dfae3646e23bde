"""One request to the address that the user wrote, and to no other."""

import datetime
import ipaddress
import os
import re
from typing import Any, Self
from urllib.parse import urlsplit

import openai

from ...display.console import printable
from ...errors import InputError
from ...text.replies import REFUSED, reply_in
from .store import CUT_OFF, Reply, Request, token_limit

RETRIES = 5
_OPENAI = "https://api.openai.com/"
_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
_LONGEST_COMPLAINT = 300


def key_variable(address: str) -> str:
    """Name the environment variable with the key for this server, which no other server gets."""
    parts = urlsplit(address)
    # Port 80 is spelt out, so that a key for https is not sent in the clear.
    port = parts.port or (80 if parts.scheme == "http" else None)
    name = f"{parts.hostname}{f'.{port}' if port else ''}".upper()
    return "FAIRTRAIN_KEY_" + re.sub(r"[^A-Z0-9]", lambda c: "_" if c[0] == "." else "__", name)


def key_for(address: str) -> str:
    names = [key_variable(address), *["OPENAI_API_KEY"] * f"{address}/".startswith(_OPENAI)]
    for name in names:
        if key := os.environ.get(name, "").strip().strip("\"'"):  # cmd.exe keeps the quotes
            if not re.fullmatch(r"[!-~]+", key):
                raise InputError(f"The variable {name} holds a space or a letter that no key has.")
            return key
    return ""


def may_use_proxy(address: str) -> bool:
    """Allow the system's proxy only where it cannot read the texts, and can reach the server."""
    parts = urlsplit(address)
    try:
        is_this_computer = ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        is_this_computer = parts.hostname == "localhost"
    return parts.scheme == "https" and not is_this_computer


class Server:
    """The client retries after 408, 409, 429 and 5xx, and waits as long as Retry-After says."""

    def __init__(self, address: str) -> None:
        self.address, self._key = address, key_for(address)
        connection = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=may_use_proxy(address),
            event_hooks={"request": [self._set_headers]},
        )
        self._client = openai.OpenAI(
            base_url=address, api_key="unused", max_retries=RETRIES, http_client=connection
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()

    def _set_headers(self, request: Any) -> None:
        """Drop what the client takes from OPENAI_* variables, which are meant for OpenAI."""
        for name in set(request.headers).difference(_HEADERS):
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def ask(self, request: Request) -> Reply:
        """Return what the model said, or that it refused. A fault of the server raises."""
        try:
            body = self._client.post("/chat/completions", body=request, cast_to=object)
        except openai.APIStatusError as error:
            if "content_filter" not in (error.code, error.type):
                raise self._explained(error, request) from None
            body = {"choices": [{"finish_reason": "content_filter"}]}
        except openai.APITimeoutError:
            raise InputError(f"{self.address} did not answer in time.") from None
        except openai.APIConnectionError as error:
            raise InputError(
                f"{self.address} cannot be reached ({self._quoted(error.__cause__)}).",
                "Is the server running, and is that its address?",
            ) from None
        except ValueError:  # it said that it sent JSON
            body = None
        return self._reply(body, request)

    def _reply(self, body: Any, request: Request) -> Reply:
        choices = body.get("choices") if isinstance(body, dict) else None
        choice = choices[0] if choices and isinstance(choices, list) else None
        if not isinstance(choice, dict) or choice.get("finish_reason") in ("error", "abort"):
            raise InputError(
                f"{self.address} sent no chat completion, but: {self._quoted(body)}",
                "Is that the address of its API? It mostly ends in /v1.",
            )
        text, failure = reply_in(body)
        ending = {"length": CUT_OFF, "content_filter": REFUSED}
        return Reply(
            text=self._without_key(text or ""),
            failure=ending.get(str(choice.get("finish_reason")), failure),
            model=self._quoted(body.get("model") or request["model"]),
            date=datetime.date.today().isoformat(),
            token_limit=token_limit(request),
        )

    def _explained(self, error: openai.APIStatusError, request: Request) -> InputError:
        status = error.status_code
        if status < 400:
            place = error.response.headers.get("location", "").partition("?")[0]
            return InputError(
                f"{self.address} redirects to {self._quoted(place)}, and texts are sent only to "
                "the address that you wrote.",
                "If you trust that address, write it instead.",
            )
        if status in (401, 403):  # their messages quote parts of the key
            problem = "did not accept the key" if self._key else "wants a key"
            return InputError(
                f"{self.address} {problem} (HTTP {status}).",
                f"Put it in the environment variable {key_variable(self.address)}.",
            )
        body = error.body
        complaint = self._quoted(body.get("message", body) if isinstance(body, dict) else body)
        problem = f"{self.address} answered HTTP {status}: {complaint.rstrip('.')}."
        return InputError(problem, _remedy(status, f"{error.param} {complaint}", request))

    def _quoted(self, words: object) -> str:
        return " ".join(printable(self._without_key(str(words))).split())[:_LONGEST_COMPLAINT]

    def _without_key(self, words: str) -> str:
        words = words.encode(errors="replace").decode()  # half an emoji could not be saved
        # A placeholder such as "none", which local servers take as a key, is also a word.
        return words.replace(self._key, "[key]") if len(self._key) > 8 else words


def _remedy(status: int, complaint: str, request: Request) -> str:
    if status == 404:
        return "Check the model's name, and the address, which mostly ends in /v1."
    if status in (408, 409, 429) or status >= 500:
        return "Try again later. If it limits the rate of requests, lower `parallel`."
    if status == 413 or re.search(r"(?i)context.(length|size|window)|too long", complaint):
        return "Lower `max_characters`, or give the model a longer context."
    complaint = complaint.replace("json_schema", "response_format")
    for name in request:
        if name not in ("model", "messages") and name in complaint:
            return f"To leave it out, set the parameter {name} to null."
    return ""
