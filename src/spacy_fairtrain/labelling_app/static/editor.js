// The marks on one passage, with undo. A mark is {label, start, end, suggested} and never changes;
// a class has start = end = -1. A name may also have {link, linkIsSuggested}.

import { kindOf } from "./entries.js";
import { Text, contains, inReadingOrder, overlap, sameRange } from "./text.js";

const WHOLE = { start: -1, end: -1 };

export const sameMark = (a, b) => sameRange(a, b) && a.label === b.label;

/** The link that a mark keeps as another label or range. A suggestion was for the words as they were. */
function linkKept(mark, range, label) {
  const isSameKind =
    mark?.label === label || (kindOf(label) && kindOf(mark?.label) === kindOf(label));
  if (!mark?.link || !isSameKind || !overlap(mark, range)) return {};
  const { link, linkIsSuggested } = mark;
  return linkIsSuggested && !sameRange(mark, range) ? {} : { link, linkIsSuggested };
}

export class Editor {
  past = [];
  future = [];
  selection = null; // one of the marks, or a bare {start, end}

  constructor(passage, task, onEdit) {
    this.passage = passage;
    this.isExclusive = task.exclusive;
    this.text = task.spans ? new Text(passage.text) : null;
    this.onEdit = onEdit;
    this.marks = [...this.read(passage.annotations), ...this.read(passage.suggestions, true)];
    this.unsure = passage.unsure;
    this.opening = this.#signature();
  }

  read(annotations, suggested = false) {
    return annotations.map((each) => ({
      label: each.label,
      ...(this.text ? this.text.fromCodePoints(each) : WHOLE),
      suggested,
      link: each.link,
      linkIsSuggested: each.link_is_suggested,
    }));
  }

  /** A mark as the server takes it. */
  written(mark, withSuggestedLink = true) {
    const link = withSuggestedLink || !mark.linkIsSuggested ? mark.link : undefined;
    return { label: mark.label, ...(this.text?.toCodePoints(mark) ?? WHOLE), link };
  }

  #annotations(withSuggestedLinks) {
    return this.marks
      .toSorted((a, b) => inReadingOrder(a, b) || a.label.localeCompare(b.label))
      .map((mark) => this.written(mark, withSuggestedLinks));
  }

  /** What a draft and an answer both tell the server. */
  get work() {
    const { id, suggestions, seen } = this.passage;
    return {
      passage: id,
      annotations: this.#annotations(true),
      suggested: suggestions.length > 0,
      unsure: this.unsure,
      seen,
    };
  }

  /** With every edit undone there is no draft, and suggestions stay suggestions. */
  get draft() {
    return { ...this.work, annotations: this.isEdited ? this.#annotations(false) : null };
  }

  get suggestions() {
    return this.marks.filter((mark) => mark.suggested);
  }

  get suggestedLinks() {
    return this.marks.filter((mark) => mark.linkIsSuggested);
  }

  get selectedMark() {
    return this.marks.includes(this.selection) ? this.selection : null;
  }

  get isEdited() {
    return this.passage.is_draft || this.#signature() !== this.opening;
  }

  #signature() {
    return JSON.stringify([this.#annotations(false), this.unsure]);
  }

  #snapshot() {
    return { marks: this.marks, unsure: this.unsure, selection: this.selection };
  }

  #edit(changes) {
    this.past.push(this.#snapshot());
    this.future = [];
    Object.assign(this, changes);
    this.onEdit(this);
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.#snapshot());
    Object.assign(this, from.pop());
    this.onEdit(this);
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  /** Select a range, or the mark that has just that range. */
  select(range) {
    const isMark = this.marks.includes(range);
    this.selection = (!isMark && this.marks.find((mark) => sameRange(mark, range))) || range;
  }

  /** The shortest mark around a range. */
  markAround(range) {
    const around = this.marks.filter((mark) => contains(mark, range));
    return around.sort((a, b) => a.end - a.start - (b.end - b.start))[0];
  }

  /** Add a span. Where spans are flat, it takes the place of those that it overlaps. */
  put(range, label, replaced = null) {
    const mark = { label, start: range.start, end: range.end, suggested: false };
    const clashes = this.isExclusive ? overlap : sameMark;
    const kept = this.marks.filter((other) => other !== replaced && !clashes(other, mark));
    const gone = this.marks.filter((other) => !kept.includes(other));
    const source = range.link ? range : (replaced ?? (gone.length === 1 ? gone[0] : null));
    Object.assign(mark, linkKept(source, mark, label));
    this.#edit({ marks: [...kept, mark], selection: mark });
  }

  /** Move the selection's boundaries, and so those of a selected mark. */
  resize(range) {
    const mark = this.selectedMark;
    if (!mark) this.selection = range;
    else if (!sameRange(mark, range))
      this.put({ start: range.start, end: range.end }, mark.label, mark);
  }

  /** Mark every occurrence of the selection, but break up no longer name. Returns how many. */
  putEverywhere(label) {
    const selected = this.selection;
    const clashes = this.isExclusive ? overlap : sameRange;
    const isFree = (range) =>
      this.marks.every((mark) => !clashes(mark, range) || contains(range, mark));
    const others = this.text
      .occurrences(selected)
      .filter((range) => !overlap(range, selected) && isFree(range));
    const shared = selected.linkIsSuggested ? {} : linkKept(selected, selected, label);
    const added = [selected, ...others].map(({ start, end }) => {
      const old = this.marks.find((mark) => clashes(mark, { start, end }));
      const own = linkKept(old, { start, end }, label);
      const link = own.link && !(own.linkIsSuggested && shared.link) ? own : shared;
      return { label, start, end, suggested: false, ...link };
    });
    const kept = this.marks.filter((mark) => !added.some((each) => clashes(each, mark)));
    this.#edit({ marks: [...kept, ...added], selection: added[0] });
    return added.length;
  }

  wordsOf(mark) {
    return this.text.of(mark).replace(/\s+/g, " ");
  }

  /** Link a name, and the same words wherever no person has linked them. Returns how many. */
  link(mark, link) {
    const isAlike = (other) =>
      other.label === mark.label &&
      this.wordsOf(other) === this.wordsOf(mark) &&
      (!other.link || other.linkIsSuggested);
    const chosen = this.marks.filter((other) => other === mark || isAlike(other));
    const marks = this.marks.map((other) =>
      chosen.includes(other) ? { ...other, suggested: false, link, linkIsSuggested: false } : other,
    );
    this.#edit({ marks, selection: marks[this.marks.indexOf(mark)] });
    return chosen.length;
  }

  remove(mark) {
    const marks = this.marks.filter((other) => other !== mark);
    this.#edit({ marks, selection: { start: mark.start, end: mark.end } });
  }

  replaceAll(marks) {
    this.#edit({ marks, selection: null });
  }

  rejectSuggestions() {
    const unlinked = (mark) => ({ ...mark, link: undefined, linkIsSuggested: false });
    const own = this.marks.filter((mark) => !mark.suggested);
    this.replaceAll(own.map((mark) => (mark.linkIsSuggested ? unlinked(mark) : mark)));
  }

  chooseClass(label) {
    const mark = { label, ...WHOLE, suggested: false };
    const others = this.marks.filter((other) => other.label !== label);
    if (this.isExclusive) this.replaceAll([mark]);
    else this.replaceAll(others.length < this.marks.length ? others : [...others, mark]);
  }

  toggleUnsure() {
    this.#edit({ unsure: !this.unsure });
  }
}
