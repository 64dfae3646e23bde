// A passage's characters and words. Offsets in the page count UTF-16 units, as the browser does;
// the server's count code points.

const WORDLIKE = /^[\p{L}\p{N}\p{M}\u00ad]/u;
const UNSPACED =
  /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}\p{sc=Yi}\p{sc=Javanese}\p{sc=Balinese}]/u;
const BLANK = /^[\s\p{Cc}\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]+$/u;
const PUNCTUATION = /^(?![%&§#@])\p{P}/u;
const RIGHT_TO_LEFT =
  /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const CLOSING = { "(": ")", "[": "]", "“": "”", "«": "»", "（": "）", "「": "」", "《": "》" };
const segmenter = new Intl.Segmenter();

export const overlap = (a, b) => a.start < b.end && b.start < a.end;
export const contains = (a, b) => a.start <= b.start && b.end <= a.end;
export const sameRange = (a, b) => a.start === b.start && a.end === b.end;
export const inReadingOrder = (a, b) => a.start - b.start || b.end - a.end;

/** By most letters, since a Hebrew passage may well open with a Latin word. */
export function direction(string) {
  const letters = string.slice(0, 5000).match(/\p{L}/gu) ?? [];
  const count = letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length;
  return count * 2 > letters.length ? "rtl" : "ltr";
}

/** The string with control characters made visible. Its length stays, and so do all offsets. */
export function visible(string) {
  return string
    .replace(/\r(?=\n)/g, "\u200b")
    .replace(/[\r\v\f\x85\u2028\u2029]/g, "\n")
    .replace(/[\0-\x08\x0e-\x1f]/g, (control) => String.fromCharCode(0x2400 + control.charCodeAt()))
    .replace(/[\x7f-\x9f]/g, "\ufffd");
}

/** Such as "Mrs", "St" or an initial, whose full stop ends no sentence. */
export const isAbbreviation = (word) =>
  /^(\p{Lu}[b-df-hj-np-tv-xz]{0,3}|Mme|Rev|Revd|Col|Capt|Gen|Esq|Prof|Hon|Co)$/u.test(word);

export class Text {
  constructor(string) {
    this.string = string;
    this.direction = direction(string);
    this.offsets = [0]; // of each code point
    for (const point of string) this.offsets.push(this.offsets.at(-1) + point.length);
    this.characters = []; // graphemes, without the blank ones
    for (const { index, segment } of segmenter.segment(string)) {
      if (!BLANK.test(segment)) this.characters.push({ start: index, end: index + segment.length });
    }
    this.tokens = this.#tokenise();
    this.words = this.tokens.filter((token) => !PUNCTUATION.test(this.of(token)));
  }

  /** An apostrophe parts words, as in "Murray's" and "d'Arblay", but for "O'Brien" and "M'Leod". */
  #tokenise() {
    const tokens = [];
    let isOpen = false;
    for (const { start, end } of this.characters) {
      const character = this.string.slice(start, end);
      const last = tokens.at(-1);
      const touches = isOpen && last.end === start;
      const joins =
        (WORDLIKE.test(character) && !UNSPACED.test(character)) ||
        (touches && /^[OM]['’]\p{Lu}$/u.test(this.string.slice(last.start, end + 1)));
      if (touches && joins) last.end = end;
      else tokens.push({ start, end });
      isOpen = joins;
    }
    return tokens;
  }

  of({ start, end }) {
    return this.string.slice(start, end);
  }

  fromCodePoints({ start, end }) {
    return { start: this.offsets[start], end: this.offsets[end] };
  }

  toCodePoints({ start, end }) {
    return { start: this.offsets.indexOf(start), end: this.offsets.indexOf(end) };
  }

  /** The whole words, or characters, that a range touches. Null if it is blank. */
  snap(range, byCharacter = false) {
    const touched = (units) => units.filter((unit) => overlap(unit, range));
    const words = byCharacter ? [] : touched(this.words);
    const units = words.length ? words : touched(this.characters);
    if (!units.length) return null;
    const snapped = { start: units[0].start, end: units.at(-1).end };
    if (words.length && range.end > snapped.end && this.#closes(snapped, units.at(-1)))
      snapped.end++;
    return snapped;
  }

  /** Whether the punctuation after a range belongs to it, as in "U.S." and "Paris (Texas)". */
  #closes(range, lastWord) {
    const next = this.string[range.end];
    if (!this.characters.some((each) => each.end === range.end + 1)) return false;
    if (next === ".") return isAbbreviation(this.of(lastWord));
    return [...this.of(range)].some((character) => CLOSING[character] === next);
  }

  /** Where the same words stand, however the lines break; not inside longer words. */
  occurrences(range) {
    const pattern = this.of(range)
      .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
      .replace(/\s+/g, "\\s+");
    const fits = (units, { start, end }) =>
      units.some((unit) => unit.start === start) && units.some((unit) => unit.end === end);
    const units = fits(this.tokens, range) ? this.tokens : this.characters;
    return [...this.string.matchAll(new RegExp(pattern, "g"))]
      .map((match) => ({ start: match.index, end: match.index + match[0].length }))
      .filter((found) => fits(units, found));
  }
}
