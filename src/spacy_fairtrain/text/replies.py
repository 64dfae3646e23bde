"""Finding the answer in a language model's reply, past its reasoning, prose and markup."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

NO_LABEL = "(no valid label)"
"""What a text is given if its prediction is missing or fits no label. It is wrong, and no class."""
REFUSED = "the model refused"
ANSWER_KEYS = (
    *("final_answer", "answer", "label", "labels", "prediction", "class", "category", "categories"),
    *("classification", "result", "value"),
)
REMARK_KEYS = ("reason", "reasoning", "rationale", "explanation", "evidence", "confidence", "score")

_THOUGHT = "think|thinking|thought|reasoning|scratchpad"
_THOUGHT_BEGINS = re.compile(rf"\s*(<({_THOUGHT})>|\[THINK\]|<\|channel\|>analysis)", re.I)
_THOUGHT_ENDS = re.compile(rf"</({_THOUGHT})>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.I)
_END_OF_TURN = re.compile(r"(<\|(im_end|eot_id|end|return|endoftext)\|>|</s>|<end_of_turn>)\s*$")
_JSON_BEGINS = re.compile(r"""\[\s*[\[{"'(\]]|\{\s*["'}]""")
_JSON_PARTS = re.compile(r'"(?:[^"\\\n]|\\.)*+"|[\[\]{}]')
_TERMINAL_CODES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|\x00")
_FENCE = re.compile(r"```(?:[\w+-]*[ \t]*\r?\n)?")

_MARKS = ("**", "__", "*", "_", "`", '""', '"', "'")
_BRACKETS = ("“”", "‘’", "„“", "«»", "»«", "「」", "[]", "()")
_WRAPPERS = [(mark, mark) for mark in _MARKS] + [(pair[0], pair[1]) for pair in _BRACKETS]
_LAYERS = [
    re.compile(pattern, re.I | re.S)
    for pattern in (
        r"<(?P<tag>\w+)>(?P<rest>.*)</(?P=tag)>",
        r"\$*\\(?:boxed|text)\{(?P<rest>.*)\}\$*",
        r"(?:#+|[-*•>]|\d{1,2}[.)])\s+(?P<rest>\D.*)",
        r"(?P<rest>.*[^.,;!。])[.,;!。]",
        # "Label: x" in any language, and "The category is x".
        r"(?!.{0,40}(?:\bnot?\b|cannot|n['’]t\b).{0,20}[:：])"
        r"[*_]*[^\W\d_]+(?: [^\W\d_]+){0,3}[*_]*[:：](?:[*_]+(?=\s))?\s*(?P<rest>.+)",
        r"(?:[^\W\d_]+,? ){0,4}(?:answer|label|class|category|classification)s? (?:is|are):? "
        r"(?P<rest>.+)",
        r"\*\*(?P<rest>[^*]+:[^*]+|[^*]+)\*\*\s*[-–—(.].*",
    )
]
_ANNOUNCED = re.compile(
    r"(?i)\W*(final |correct )?(answer|label|class|category|classification)s?[*_]*[:：]"
    r"[*_\s]*[^*_\s]|<answer>.+</answer>"
)
_MOST_LAYERS = 12
_COMMENT = re.compile(
    r"(?i)(?:\. | [-–—] | \((?=[^)]*\d|[^) ]+ [^) ]+ )|,? (?=because |since ))"
    r"(?!\W*(?:or|and|but|no,|sorry|i cannot|i can.t)\W)"
    r"(?=\S+ \S+ \S|[^\d]*\d)"
)
_STATEMENT = re.compile(
    r"(?i)((?:the|this|it|my|i|based|given|so|therefore)\b[\w ,'’]{0,80})"
    r" (?:is|are|was|be|as):? (.+)"
)
_IN_DOUBT = re.compile(
    r"(?i)\b(not?|cannot|never|n?either|n?or|whether|if|unless|un(clear|sure|able|likely)|doubt\w*"
    r"|wrong|least|opposite|alternative|well)\b|n['’]t\b"
)


def without_reasoning(reply: str) -> str | None:
    """Return what follows a model's thoughts. None is for a reply that broke off among them."""
    # Some servers put the opening tag in the prompt, so that the reply has only the closing one.
    ends = [match.end() for match in _THOUGHT_ENDS.finditer(reply)]
    answer = _END_OF_TURN.sub("", reply[ends[-1] :].strip() if ends else reply)
    return None if _THOUGHT_BEGINS.match(answer) or (ends and not answer) else answer


def parsed(text: str) -> Any:
    """Read JSON, or a list or dict as Python and pandas write it. Else None."""
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):  # of backslashes in the text
                return parse(text.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None


def json_values(answer: str) -> list[Any]:
    """List the lists and objects in an answer, with None for one that is broken or cut short.

    Those that a sentence only mentions are passed over if others stand by themselves.
    """
    if answer.lstrip()[:1] in ("[", "{") and isinstance(whole := parsed(answer), list | dict):
        return [whole]
    apart, mentioned, end = [], [], 0
    while begins := _JSON_BEGINS.search(answer, end):
        before = answer[end : begins.start()].rstrip(" \t*")
        end = _end_of_json(answer, begins.start())
        value = parsed(answer[begins.start() : end])
        if not before or before.endswith(("\n", ":", ">", "```", "```json")):
            apart.append(value)
        else:
            mentioned.append(value)
    return apart or mentioned


def _end_of_json(text: str, start: int) -> int:
    depth = 0
    for part in _JSON_PARTS.finditer(text, start):
        depth += (part[0] in "[{") - (part[0] in "]}")
        if not depth:
            return part.end()
    return len(text)


def answer_lines(answer: str) -> list[str]:
    """List the lines that announce a result, as "Label: x" does, or else all lines."""
    plain = _TERMINAL_CODES.sub("", answer)
    lines = [line.strip() for line in _FENCE.sub("\n", plain).splitlines() if line.strip()]
    announced = [line for line in lines if _ANNOUNCED.match(line)]
    return [line for line in announced if "final" in line[:12].lower()] or announced or lines


def stated_in(line: str) -> str:
    """Return the answer in a sentence such as "The verdict is x" or "x. The jury said so"."""
    comment = _COMMENT.search(line)
    head = line[: comment.start()] if comment else line
    statement = _STATEMENT.fullmatch(head)
    return statement[2] if statement and not _IN_DOUBT.search(statement[1]) else head


def unwrapped(line: str) -> Iterator[str]:
    """Yield a line as it is, and again after each layer of markup or preamble has come off."""
    rest: str | None = line.strip()
    for _ in range(_MOST_LAYERS):
        if not rest:
            return
        yield rest
        rest = _peeled(rest)


def _peeled(text: str) -> str | None:
    for opening, closing in _WRAPPERS:
        inner = text[len(opening) : -len(closing)]
        if text.startswith(opening) and text.endswith(closing) and inner and closing not in inner:
            return inner.strip()
    matches = (layer.fullmatch(text) for layer in _LAYERS)
    return next((match["rest"].strip() for match in matches if match), None)


def reply_in(body: dict[str, Any]) -> tuple[Any, str]:
    """Return the reply, or why there is none, from a chat, a completion or a Responses call."""
    choice = next(iter(_objects(body.get("choices"))), {})
    message = json_object(choice.get("message"))
    outputs = [item for item in _objects(body.get("output")) if item.get("type") != "reasoning"]
    last = outputs[-1] if outputs else message
    parts = _objects(last.get("content"))
    if last.get("refusal") or any(part.get("type") == "refusal" for part in parts):
        return None, REFUSED
    calls = [json_object(call.get("function")) for call in _objects(last.get("tool_calls"))]
    words = "".join(part["text"] for part in parts if isinstance(part.get("text"), str))
    replies = [
        *(call.get("arguments") for call in [*calls, last]),
        *(words, last.get("content"), choice.get("text")),
    ]
    if reply := next((each for each in replies if each and isinstance(each, str)), None):
        return reply, ""
    return None, "the model gave no reply"


def json_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
