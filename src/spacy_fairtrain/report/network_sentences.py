"""All that is said of a network, for its page and the terminal alike."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from ..annotate.tei import NOT_WRITTEN
from ..display.formatting import counted
from ..estimation.entity_counts import FieldCounts
from ..metrics import ALL
from ..network.build import ENTITIES, NEW_REGISTERS, TEI, TEI_REMARKS, Built
from ..network.entities import Entity
from ..network.graph_files import EDGES, EVIDENCE, GEXF, NODES
from ..network.places import MAP, UNMAPPED, is_on_map
from .facts import Facts, baseline_warning, lead_baseline
from .link_sentences import (
    connection_cautions,
    connection_sentence,
    link_sentences,
    linking,
    percent,
)

SHARES = "register_counts.csv"
_UNMEASURED = (
    "{names} come from a starting model and are unchecked, and no error has been measured: "
    "nothing is known of how many connections are missed or false."
)
_NOT_FOR_DOCUMENTS = (
    "How many of the model's connections within whole documents are missed or false was not "
    "measured, since only parts of documents are held out."
)


@dataclass(frozen=True, eq=False)
class NetworkSummary:
    title: str
    built: Built
    model: str
    facts: Facts | None
    """The model's scores on held-out texts. A starting model has none."""
    shares: FieldCounts
    unread_files: int
    is_sampled: bool
    """Whether the held-out texts were drawn at random from these texts."""

    @cached_property
    def persons(self) -> list[Entity]:
        return self.built.entities.mentioned("person")

    @cached_property
    def places(self) -> list[Entity]:
        return self.built.entities.mentioned("place")

    @property
    def size(self) -> str:
        built = self.built
        proposed = sum(each.status == "proposed" for each in self.persons)
        persons = counted(len(self.persons), "person")
        if outside := sum(not each.is_in_register for each in self.persons):
            which = "all" if outside == len(self.persons) else f"{outside:,} of them"
            those = "" if proposed == outside else f"{proposed:,} of those "
            spelling = f", and {those}told apart by spelling alone" if proposed else ""
            persons += f" ({which} linked to no register{spelling})"
        return (
            f"In {counted(built.documents, 'document')} we found {persons} and "
            f"{counted(built.edges, 'pair')} of persons who are named in the same {built.within}."
        )

    @property
    def error(self) -> str:
        """Say whose work the connections are, and what is known of the error of each part."""
        if not self.has_models_names:
            return " ".join([self._all_read(), *self._linkers_part()])
        sentences = [*self._peoples_part(), *self._linkers_part(), self._models_error()]
        if self.facts and self.facts.fails_baseline:
            baseline = lead_baseline(self.facts.scores)["description"]
            sentences.append(
                f"At finding names, the model did not beat a trivial baseline ({baseline})."
            )
        return " ".join(sentences)

    @property
    def has_models_names(self) -> bool:
        """Whether the model has read for persons where no person has."""
        is_added = any(each.marked_by_people < each.mentions for each in self.persons)
        return is_added or self.built.share_read < 1

    @property
    def _has_peoples_work(self) -> bool:
        return bool(self.built.share_read or self._total("marked_by_people"))

    def _all_read(self) -> str:
        if self.built.makers["linker"] or not self.built.makers["people"]:
            return "People marked the persons in all of the text, and the model added none."
        return (
            "People marked the persons in all of the text, and every connection between persons "
            "of the register rests on their links. So the model's error does not apply, and "
            "theirs was not measured."
        )

    def _peoples_part(self) -> list[str]:
        built, makers = self.built, self.built.makers
        if not self._has_peoples_work:
            return ["People annotated none of these texts."] if self.facts else []
        part = f"{percent(built.share_read)} of the text" if built.share_read else "some names"
        sentence = f"People annotated {part}"
        if makers.total():
            sentence += (
                f", and their names and links give {makers['people']:,} of the "
                f"{counted(makers.total(), 'connection')} between persons of the register"
            )
        return [f"{sentence}."]

    def _linkers_part(self) -> list[str]:
        """Set these apart, since the held-out error includes that of finding the names."""
        makers = self.built.makers
        if not makers["linker"]:
            return []
        return [
            f"The linker's guesses for names that people marked give {makers['linker']:,} of the "
            f"{counted(makers.total(), 'connection')}, and how many they miss or get wrong was "
            "not measured."
        ]

    def _models_error(self) -> str:
        is_rest = self._has_peoples_work
        if not self.facts:
            return _UNMEASURED.format(names="The other names" if is_rest else "The names")
        if self._is_other_place:
            return _NOT_FOR_DOCUMENTS
        sentence = connection_sentence(self.facts)
        if is_rest:
            return f"The rest is the model's work: {sentence[0].lower()}{sentence[1:]}"
        return sentence

    @property
    def _is_other_place(self) -> bool:
        """Whether the error was measured in passages, and the network is of documents."""
        measured = linking(self.facts).get("connections") if self.facts else None
        return bool(measured and measured["within"] != self.built.within)

    @property
    def warnings(self) -> list[str]:
        if self.facts and self.facts.fails_baseline and self.has_models_names:
            return [baseline_warning(self.facts.scores).text]
        return []

    @property
    def error_in_brief(self) -> str:
        """Remind whoever reads an edge's passages that the model may have made them up."""
        if not self.has_models_names:
            guesses = ", and the linker made some of the links" if self._has_guesses else ""
            return f"People marked these names{guesses}."
        scores = linking(self.facts) if self.facts else {}
        for row in scores.get("rates", []):
            is_overall = (row["metric"], row["attribute"]) == ("connections_false", ALL)
            if is_overall and row["denominator"]:
                within = scores["connections"]["within"]
                return (
                    f"In held-out {within}s, {percent(row['value'])} of the model's connections "
                    f"between persons of the register were false, counted {within} by {within}."
                )
        return "The share of connections that are false was not measured."

    @property
    def cautions(self) -> list[str]:
        """What must stand beside the sentence on errors."""
        built, cautions = self.built, []
        if not self.has_models_names:
            if self.facts and self._has_guesses:
                cautions += link_sentences(self.facts)[:1]
        elif not self.facts:
            return ["Use this network to explore, and cite no number from it."]
        else:
            if self._is_other_place:
                cautions.append(connection_sentence(self.facts))
            cautions += connection_cautions(self.facts)
            if not self.is_sampled and "connections" in linking(self.facts):
                cautions.append(
                    "The held-out texts were not drawn from those that the model read. Its error "
                    "holds only as far as the two are alike."
                )
        if 0 < built.edges_outside < built.edges:
            cautions.append(
                f"Of the {counted(built.edges, 'pair')}, {built.edges_outside:,} include a person "
                "who is linked to no register. No error is measured for these."
            )
        return cautions

    @property
    def _has_guesses(self) -> bool:
        return any(each.linked_by_model for each in self.persons)

    @property
    def map(self) -> str:
        unmapped = [each for each in self.places if not is_on_map(each)]
        if not self.places:
            return "No place was found."
        if len(unmapped) == len(self.places):
            found = counted(len(unmapped), "place")
            return f"The map is empty: no register gives coordinates for the {found} in {UNMAPPED}."
        mentions = sum(each.mentions for each in self.places)
        lacking = sum(each.mentions for each in unmapped)
        shown = (
            f"The map has {len(self.places) - len(unmapped):,} of "
            f"{counted(len(self.places), 'place')}, with {mentions - lacking:,} of their "
            f"{counted(mentions, 'mention')}."
        )
        return (
            f"{shown} The others have no coordinates, and are in {UNMAPPED}." if lacking else shown
        )

    @property
    def notes(self) -> list[str]:
        """What the files leave out, or hold otherwise than one might expect."""
        built, notes = self.built, []
        if self.unread_files:
            notes.append(f"{counted(self.unread_files, 'file')} of the input could not be read.")
        if others := built.entities.other_labels:
            labels = ", ".join(f"{label} ({count:,})" for label, count in others.most_common(8))
            notes.append(f"These labels name no person, place or organisation: {labels}.")
            if not self.persons:
                notes[-1] += " If one is for persons, put it under `person_labels`."
        if unlisted := [x for x in built.entities.by_id.values() if x.status == "unlisted"]:
            notes.append(
                f"People's links point to {counted(len(unlisted), 'id')} in no register, such as "
                f"{unlisted[0].entry.id}. They are kept, with the status `unlisted`. If you "
                'changed an entry\'s id, keep the old one in it, as <idno type="former"> or in a '
                "column `former id`."
            )
        if left := self._total("left_unlinked"):
            notes.append(
                f"People left {counted(left, 'name')} without a link, where they linked the others "
                "or could not tell. The linker makes no guess for these, and they are among the "
                "proposed entries."
            )
        notes.append(self._dates())
        if remarks := built.tei_remarks:
            if unwritten := sum(remark.startswith(NOT_WRITTEN) for *_, remark in remarks):
                notes.append(
                    f"{TEI_REMARKS} lists {counted(unwritten, 'name')} that could not be put in "
                    "the TEI, since it has a name or other markup there. The other files count "
                    "them."
                )
            else:
                notes.append(f"{TEI_REMARKS} has {counted(len(remarks), 'remark')} on the TEI.")
        return notes

    def _dates(self) -> str:
        """Give the extremes, where one misdated document shows."""
        dates = self.built.dates
        if not (dates.range.first and dates.range.last):
            return "No field dates the documents. If one does, name it as `network: date`."
        sentence = (
            f"The documents' `{dates.field}` runs from {dates.range.first.text} to "
            f"{dates.range.last.text}."
        )
        if undated := self.built.documents - dates.dated:
            sentence += (
                f" The first and last dates leave out {counted(undated, 'document')} with no "
                f"usable `{dates.field}`."
            )
        return sentence

    @property
    def methods(self) -> str:
        scores = link_sentences(self.facts) if self.facts else []
        if not self.has_models_names:  # so its score from end to end says nothing
            scores = scores[:1] if self._total("linked_by_model") else []
        return " ".join([self._finding(), *self._linking(), self._joining(), *scores, self.error])

    def _total(self, name: str) -> int:
        return sum(getattr(each, name) for each in self.built.entities.by_id.values())

    def _finding(self) -> str:
        model = f"a model trained on this project's annotation ({self.model})"
        if not self.facts:
            model = f"a starting model that was not trained on this project ({self.model})"
        mentions = counted(self._total("mentions"), "mention")
        marked = self._total("marked_by_people")
        if marked == self._total("mentions") and not self.has_models_names:
            return (
                f"The {mentions} in {counted(self.built.documents, 'document')} were marked by "
                "people, and counted with spacy-fairtrain."
            )
        sentence = (
            f"Names in {counted(self.built.documents, 'document')} were found with "
            f"spacy-fairtrain, by {model}."
        )
        if marked:
            return (
                f"{sentence} Where people had annotated a text, their names replaced the model's: "
                f"{marked:,} of the {mentions}."
            )
        return f"{sentence} Nobody checked the {mentions}."

    def _linking(self) -> list[str]:
        entities, sentences = self.built.entities.by_id.values(), []
        entries = Counter(each.status for each in entities)
        if by_people := self._total("linked_by_people"):
            sentences.append(f"People linked {counted(by_people, 'mention')} to an identifier.")
        if by_rule := self._total("linked_by_rule"):
            sentences.append(
                "People's decisions that a spelling always names one entry linked "
                f"{counted(by_rule, 'mention')}, which nobody checked one by one."
            )
        if by_model := self._total("linked_by_model"):
            sentences.append(
                f"A linker linked {counted(by_model, 'mention')} to a register of "
                f"{counted(entries['register'] + entries['added'], 'entry')}. Its best guess was "
                f"kept however uncertain; for {self._total('doubtful'):,} its probability was "
                "below one half."
            )
        if left := self._total("left_unlinked"):
            sentences.append(f"No entry was guessed for the {left:,} that people left unlinked.")
        if grouped := sum(each.mentions for each in entities if each.status == "proposed"):
            sentences.append(
                f"Names without an entry ({counted(grouped, 'mention')}) were grouped by spelling "
                f"into proposed entries ({entries['proposed']:,}), which nobody checked."
            )
        return sentences

    def _joining(self) -> str:
        within = self.built.within
        where = "document"
        if within == "passage":
            size = self.built.passage_characters
            where = f"passage (of about {size:,} characters, cut at a sentence's end if possible)"
        return (
            f"Two persons were connected if they were named in the same {where}, and the weight "
            f"is the number of such {within}s."
        )

    @property
    def files(self) -> list[tuple[str, str]]:
        """Name the files that were written, and say what they hold."""
        statuses = {each.status for each in self.built.entities.by_id.values()}
        files = {
            (ENTITIES, "each entry, with its spellings, counts and dates"): True,
            (GEXF, "the network, for Gephi or networkx"): True,
            (f"{NODES}, {EDGES}", "the same as Gephi's two tables"): True,
            (EVIDENCE, "each edge's documents, offsets and excerpts"): True,
            (MAP, "the places, for QGIS or a web map"): True,
            (SHARES, "mentions by the register's fields"): len(self.shares.table),
            (f"{TEI}/", "your TEI with the names, unchecked"): self.built.tei_remarks is not None,
            (NEW_REGISTERS["proposed"], "the proposed entries, in TEI"): "proposed" in statuses,
            (NEW_REGISTERS["added"], "the entries made on the page, in TEI"): "added" in statuses,
        }
        return [file for file, is_written in files.items() if is_written]
