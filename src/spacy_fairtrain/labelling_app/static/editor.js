// The marks on one passage, with undo. A mark is {label, start, end, suggested} and never changes;
// a class has start = end = -1.

import { Text, contains, inReadingOrder, overlap, sameRange } from "./text.js";

const WHOLE = { start: -1, end: -1 };

export const sameMark = (a, b) => sameRange(a, b) && a.label === b.label;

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
    }));
  }

  get annotations() {
    return this.marks
      .toSorted((a, b) => inReadingOrder(a, b) || a.label.localeCompare(b.label))
      .map((mark) => ({ label: mark.label, ...(this.text?.toCodePoints(mark) ?? WHOLE) }));
  }

  /** What a draft and an answer both tell the server. */
  get work() {
    const { id, suggestions, seen } = this.passage;
    return {
      passage: id,
      annotations: this.annotations,
      suggested: suggestions.length > 0,
      unsure: this.unsure,
      seen,
    };
  }

  /** With every edit undone there is no draft, and suggestions stay suggestions. */
  get draft() {
    return { ...this.work, ...(!this.isEdited && { annotations: null }) };
  }

  get suggestions() {
    return this.marks.filter((mark) => mark.suggested);
  }

  get selectedMark() {
    return this.marks.includes(this.selection) ? this.selection : null;
  }

  get isEdited() {
    return this.passage.is_draft || this.#signature() !== this.opening;
  }

  #signature() {
    return JSON.stringify([this.annotations, this.unsure]);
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
  put({ start, end }, label, replaced = null) {
    const mark = { label, start, end, suggested: false };
    const clashes = this.isExclusive ? overlap : sameMark;
    const kept = this.marks.filter((other) => other !== replaced && !clashes(other, mark));
    this.#edit({ marks: [...kept, mark], selection: mark });
  }

  /** Move the selection's boundaries, and so those of a selected mark. */
  resize(range) {
    const mark = this.selectedMark;
    if (!mark) this.selection = range;
    else if (!sameRange(mark, range)) this.put(range, mark.label, mark);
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
    const added = [selected, ...others].map(({ start, end }) => ({
      label,
      start,
      end,
      suggested: false,
    }));
    const kept = this.marks.filter((mark) => !added.some((each) => clashes(each, mark)));
    this.#edit({ marks: [...kept, ...added], selection: added[0] });
    return added.length;
  }

  remove(mark) {
    const marks = this.marks.filter((other) => other !== mark);
    this.#edit({ marks, selection: { start: mark.start, end: mark.end } });
  }

  replaceAll(marks) {
    this.#edit({ marks, selection: null });
  }

  rejectSuggestions() {
    this.replaceAll(this.marks.filter((mark) => !mark.suggested));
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
