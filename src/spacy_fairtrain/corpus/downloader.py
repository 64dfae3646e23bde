"""Asking a server for a file: again if the transfer breaks, and no sooner than the server says."""

import math
import sys
import time
from collections.abc import Callable
from typing import Any

import requests
from tqdm import tqdm
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from ..display.formatting import duration
from ..errors import InputError

RETRIES = 2
LONGEST_WAIT = 600
"""Seconds, for all the waits of one fetch together."""
REMEDY = "Check the connection and run the step again, or set FAIRTRAIN_MIRROR to a copy."
_USUAL_WAIT = 60
_TIMEOUT = 60


class DownloadError(InputError):
    """A download failed, and not because the server wants fewer requests."""


class Body:
    """An answer's bytes as they arrive, up to a limit. A long transfer shows its progress."""

    def __init__(self, response: requests.Response, limit: int, progress: "tqdm[Any]") -> None:
        self._response, self._left, self._progress = response, limit, progress

    def read(self, size: int = 2**16) -> bytes:
        data: bytes = self._response.raw.read(size, decode_content=True)
        self._progress.update(len(data))
        self._left -= len(data)
        if self._left < 0:
            raise DownloadError("The file is too large to download.", file=self._response.url)
        return data


class Downloader(requests.Session):
    """Makes the requests of one fetch, over one connection."""

    _waited = 0

    def download(self, url: str, keep: Callable[[Body], None], *, limit: int) -> None:
        """Give the body to `keep`, which raises a ConnectionError if it arrived damaged."""
        for attempt in range(RETRIES + 1):
            time.sleep(attempt)
            try:
                with self._answer(url) as response, _progress() as progress:
                    return keep(Body(response, limit, progress))
            except (requests.RequestException, HTTPError, ConnectionError) as error:
                problem = _in_words(error)
        raise DownloadError(problem, REMEDY, file=url)

    def _answer(self, url: str) -> requests.Response:
        while True:
            response = self.get(url, stream=True, timeout=_TIMEOUT)
            if response.ok:
                return response
            response.close()
            if seconds := _wait_asked(response):
                self._wait(seconds, url)
            elif response.status_code == 404:
                remedy = "Check `download` in the corpus file, and FAIRTRAIN_MIRROR if it is set."
                raise DownloadError("The server has no such file (404).", remedy, file=url)
            else:
                raise ConnectionError(f"The server answers {response.status_code}.")

    def _wait(self, seconds: int, url: str) -> None:
        self._waited += seconds
        asked = f"The server limits downloads, and asks for a wait of {duration(seconds)}."
        if self._waited > LONGEST_WAIT:
            raise InputError(
                f"{asked} This step waits {LONGEST_WAIT // 60} minutes at most, in all.",
                "Run it again later: the files that have arrived are kept. Or set "
                "FAIRTRAIN_MIRROR to a copy.",
                file=url,
            )
        tqdm.write(asked, file=sys.stderr)
        for _ in tqdm(range(seconds), "Waiting", unit=" s", disable=None, leave=False):
            time.sleep(1)


def _wait_asked(response: requests.Response) -> int:
    """Return the seconds for which a refusal asks us to stay away, or 0 if it is another kind."""
    try:
        seconds = Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    except InvalidHeader:
        return _USUAL_WAIT if response.status_code == 429 else 0
    return max(1, math.ceil(seconds))


def _progress() -> "tqdm[Any]":
    return tqdm(desc="Downloading", unit="B", unit_scale=True, disable=None, delay=1, leave=False)


def _in_words(error: Exception) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "The server's certificate is not trusted. REQUESTS_CA_BUNDLE can name another."
    if isinstance(error, requests.RequestException):
        return "The server cannot be reached."
    return "The download broke off." if isinstance(error, HTTPError) else str(error)
