"""The rows that language-model services return for a batch of requests, as plain rows."""

from collections.abc import Sequence
from typing import Any

Row = dict[str, Any]
REQUEST_ID, REPLY, FAILURE = "custom_id", "response", "(failure)"


def is_batch_row(row: Row) -> bool:
    """Tell a line of OpenAI's batch output or error file, whose shape other services share."""
    response = row.get("response", "")
    has_body = isinstance(response, dict) and ("body" in response or "status_code" in response)
    return REQUEST_ID in row and (has_body or (response is None and "error" in row))


def as_plain_row(row: Row) -> Row:
    """Keep the user's id and the model's words. The row's own `id` is the service's."""
    reply, failure = _reply_in(_object(_object(row["response"]).get("body")))
    if row.get("error") or _object(row["response"]).get("status_code", 200) != 200:
        reply, failure = None, "the request failed"
    return {REQUEST_ID: row[REQUEST_ID], REPLY: reply} | ({FAILURE: failure} if failure else {})


def _reply_in(body: Row) -> tuple[Any, str]:
    """Return the reply, or why there is none, from a chat, a completion or a Responses call."""
    choice = next(iter(_objects(body.get("choices"))), {})
    message = _object(choice.get("message"))
    outputs = [item for item in _objects(body.get("output")) if item.get("type") != "reasoning"]
    last = outputs[-1] if outputs else message
    parts = _objects(last.get("content"))
    if last.get("refusal") or any(part.get("type") == "refusal" for part in parts):
        return None, "the model refused"
    calls = [_object(call.get("function")) for call in _objects(last.get("tool_calls"))]
    words = "".join(part["text"] for part in parts if isinstance(part.get("text"), str))
    replies = [
        *(call.get("arguments") for call in [*calls, last]),
        *(words, last.get("content"), choice.get("text")),
    ]
    if reply := next((each for each in replies if each and isinstance(each, str)), None):
        return reply, ""
    return None, "the model gave no reply"


def _object(value: object) -> Row:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> Sequence[Row]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
