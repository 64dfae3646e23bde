"""A task in one file: a verdict on each text."""

from spacy_fairtrain.tasks.classes import OneClass


class Verdicts(OneClass):
    """One class for each text, which keeps its letter case, with a baseline of its own."""

    name = "toy"
    keeps_case = True
    baseline_words = "always the rarest verdict"

    def baseline(self, train):
        verdicts = [label for doc in train for label in self.labels(doc)]
        rarest = min(sorted(set(verdicts)), key=verdicts.count)
        return lambda doc: doc.cats.update({label: float(label == rarest) for label in verdicts})


TASKS = [Verdicts()]
