"""Getting the replies to many requests: kept ones first, and new ones within the cap."""

import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from ...config.language_model import LanguageModelSettings
from ...display.console import paragraph
from ...errors import InputError, listing
from ...storage.files import digest
from ...storage.locking import locked
from ...text.cutting import count_words
from .store import CUT_OFF, Reply, ReplyStore, Request
from .tally import SENT

_FAILURES_TO_STOP = 10


class Asker:
    def __init__(self, settings: LanguageModelSettings, fault_of: Callable[[Reply], str]) -> None:
        """`fault_of` says why a reply is no answer, or nothing."""
        self.settings, self.fault_of = settings, fault_of
        self.store = ReplyStore(Path(settings.replies).expanduser(), settings.address)
        self._account = digest(settings.address, settings.model, str(self.store.folder.resolve()))

    def replies(self, requests: Sequence[Request]) -> list[Reply]:
        """Return a reply to each request. Equal requests are sent once."""
        keys = list(map(self.store.key, requests))
        distinct = dict(zip(keys, requests, strict=True))
        found = self._kept(distinct)
        if lacking := {key: each for key, each in distinct.items() if key not in found}:
            with locked(self.store.folder / ".lock", str(self.store.folder)):
                found |= self._kept(lacking)  # another run may have got them meanwhile
                if new := {key: each for key, each in lacking.items() if key not in found}:
                    self._announce(list(new.values()), len(found))
                    found |= self._ask(new)
        return [found[key] for key in keys]

    def _kept(self, requests: dict[str, Request]) -> dict[str, Reply]:
        return {key: reply for key, each in requests.items() if (reply := self.store.get(each))}

    def _announce(self, requests: Sequence[Request], kept: int) -> None:
        settings, sent = self.settings, SENT.count(self._account)
        words = sum(count_words(each["messages"][-1]["content"]) for each in requests)
        what = (
            f"{len(requests):,} text(s) or passage(s), with {words:,} words, to {settings.model} "
            f"at {settings.address}"
        )
        if sent + len(requests) > settings.max_requests:
            so_far = f", of which {sent:,} are used" if sent else ""
            raise InputError(
                f"This would send {what}. Each is a request, and the cap is "
                f"{settings.max_requests:,}{so_far}, so none of them was sent.",
                f"To go ahead, raise `max_requests` (--max-requests) to {sent + len(requests)}.",
            )
        earlier = f", which has {kept:,} of them already" if kept else ""
        notice = f"Sending {what}. Replies are kept in {self.store.folder}{earlier}."
        print(paragraph(notice), file=sys.stderr, flush=True)

    def _ask(self, requests: dict[str, Request]) -> dict[str, Reply]:
        found: dict[str, Reply] = {}
        faults: list[str] = []
        progress = tqdm(total=len(requests), desc="Asking", disable=None, leave=False)
        try:
            with progress, closing(self._as_they_come(requests)) as replies:
                for key, reply in replies:
                    found[key] = reply
                    progress.update()
                    faults += filter(None, [self.fault_of(reply)])
                    if len(faults) == len(found) == _FAILURES_TO_STOP < len(requests):
                        raise no_answers(faults, reply)
        except InputError as error:
            resuming = " The replies so far are kept, and the next run goes on from there."
            raise InputError(f"{error}{resuming if found else ''}") from None
        return found

    def _as_they_come(
        self, requests: dict[str, Request]
    ) -> Generator[tuple[str, Reply], None, None]:
        """Send a request only as another ends, so that an error or Ctrl-C stops the spending."""
        from .server import Server  # the client takes a second to import

        def ask(key: str) -> tuple[str, Reply]:
            reply = server.ask(requests[key])
            self.store.put(requests[key], reply)
            return key, reply

        waiting = iter(requests)
        with Server(self.settings.address) as server:
            SENT.add(self._account)
            yield ask(next(waiting))  # alone, since a wrong setting fails them all
            if self.settings.parallel == 1:  # with no thread, Ctrl-C need not wait for a reply
                for key in waiting:
                    SENT.add(self._account)
                    yield ask(key)
            running: set[Future[tuple[str, Reply]]] = set()
            with ThreadPoolExecutor(self.settings.parallel) as threads:
                while True:
                    for key in islice(waiting, self.settings.parallel - len(running)):
                        SENT.add(self._account)
                        running.add(threads.submit(ask, key))
                    if not running:
                        return
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    yield from (each.result() for each in done)


def no_answers(faults: Sequence[str], example: Reply) -> InputError:
    """Make the error for a model that answers nothing, which more requests would not mend."""
    remedy = "Try other instructions, or another model."
    if CUT_OFF in faults:
        remedy = "Raise the parameter max_tokens or, if it repeats itself, try another model."
    said = f" It said, for example: {example.text[:100]!r}." if example.text else ""
    return InputError(
        f"None of {len(faults):,} replies is an answer: "
        f"{listing(dict.fromkeys(faults), 3, str)}.{said}",
        remedy,
    )
