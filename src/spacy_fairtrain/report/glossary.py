"""The words that a historian need not know, explained in each part of the page that has them."""

import re
from html import unescape

from ..audit.result import Audit

_OF_SCORES = {
    "F-score": "recall and precision in one number, from 0 (worst) to 1 (perfect).",
    "recall": "the share of what is really there that the model finds.",
    "precision": "the share of what the model marks that is right.",
    "balanced accuracy": (
        "the share of each class that the model gets right, averaged so that a rare class counts "
        "as much as a common one; 1 is perfect."
    ),
    "accuracy": "the share of all decisions that are right.",
    "false alarm rate": "of the cases that lack a label, the share that the model gives it to.",
    "AUC": (
        "the chance that a text with the label gets a higher score than one without. Guessing "
        "gives 0.5."
    ),
    "mean absolute error": "how far the model's number is from the true one, on average.",
    "mean signed error": "how much too high (or, below 0, too low) its numbers are, on average.",
    "share inside their interval": (
        "how often the true number lies in the range that the model gave with its own. A model "
        "that is trained here aims at 0.9."
    ),
    "exact match": (
        "the share of answers that equal the annotated one, apart from case, punctuation and "
        "English articles."
    ),
    "chrF": "how far outputs and references share runs of letters, from 0 (worst) to 1 (perfect).",
    "BLEU": "how far outputs and references share runs of words, from 0 (worst) to 1 (perfect).",
    "ROUGE-L": "how many of the references' words come out, in their order, from 0 to 1.",
    "error rate": "the characters or words to change, over those in the reference; 0 is perfect.",
}
_OF_STATISTICS = {
    "points": "hundredths of a score: from 0.70 to 0.75 is 5 points.",
    "ratio": "a group's score divided by the reference group's. 1 is equal, and 0.8 a fifth lower.",
    "reference group": "the one that the others are compared with: your choice, or the largest.",
    "entangled": (
        "going together in this corpus, as when its women wrote later. Adjusting compares texts "
        "that are alike in the other respect."
    ),
    "Bonferroni": "a stricter test for each comparison, so that many do not yield a gap by chance.",
    "token": "a word or a punctuation mark.",
    "span": "a run of words with a label, such as a name.",
    "development set": "texts held back from training to choose the model by; dev for short.",
    "loss": "a measure of how wrong the model is, which training tries to lower.",
}


class Terms:
    """Remembers which words the page has explained so far."""

    def __init__(self, audit: Audit) -> None:
        self.meanings = _OF_SCORES | _OF_STATISTICS
        self.meanings["units"] = (
            "texts from one source resemble each other, so evidence is counted in whole sources. "
            f"Here, each {audit.unit} is one."
        )
        self.meanings["band"] = (
            f"ratios from {audit.band}, which by a rule of thumb "
            "are small differences. Lying within it does not make a model fair."
        )
        if "exact_match" in set(audit.overall["metric"]):
            self.meanings["F-score"] = (
                "how far an answer shares its words with the annotated one, from 0 (not at all) to "
                "1 (wholly)."
            )
        self.explained: set[str] = set()

    def all_in(self, html: str) -> list[tuple[str, str]]:
        """List the words of a part of the page, with their meanings."""
        return [(_capital(term), self.meanings[term]) for term, _ in self._found(html)]

    def new_in(self, html: str) -> list[tuple[str, str]]:
        """List only those that no earlier call has met."""
        found = [each for each in self._found(html) if each[0] not in self.explained]
        self.explained.update(term for term, _ in found)
        # In brackets, a word follows its own explanation.
        terms = (term for term, match in found if not (match[1] and match[2]))
        return [(_capital(term), self.meanings[term]) for term in terms]

    def _found(self, html: str) -> list[tuple[str, re.Match[str]]]:
        text = unescape(re.sub(r"(?s)<(template|svg|script|ol)\b.*?</\1>|<[^>]*>", " ", html))
        matches = (
            (term, re.search(rf"(?i)(\(?)\b{re.escape(term)}s?\b(\)?)", text))
            for term in self.meanings
        )
        found = [(term, match) for term, match in matches if match]
        return sorted(found, key=lambda each: each[1].start())


def _capital(term: str) -> str:
    return term[0].upper() + term[1:]
