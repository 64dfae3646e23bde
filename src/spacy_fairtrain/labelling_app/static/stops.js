// Where Tab stops: at marks, at runs of capitalised words, and at names marked earlier.

import { contains, inReadingOrder, isAbbreviation, overlap, sameRange } from "./text.js";

const PARTICLE = /^(d|da|de|del|della|den|der|des|di|du|la|le|van|von|y|zu)$/;
const SENTENCE_END = /[.!?…:\n"“‘«—–-]/;
const lowerCaseWords = new Set();
const names = new Map(); // by their first word

/** Learn from an answer, so that Tab also finds "my father", and names without capitals. */
export function rememberNames({ text, marks }) {
  for (const mark of text ? marks : []) {
    const first = text.words.find((word) => word.start === mark.start);
    if (!first) continue;
    const known = names.get(text.of(first)) ?? new Set();
    names.set(text.of(first), known.add(text.of(mark)));
  }
}

/** A word that is also seen in lower case is no name when it opens a sentence. */
export function rememberWords({ before, text, after }) {
  for (const [word] of `${before} ${text} ${after}`.matchAll(/(?<!\p{L})\p{Ll}+/gu)) {
    lowerCaseWords.add(word);
  }
}

function capitalisedRuns(text) {
  const runs = [];
  // A line break parts names, unless the lines break in the middle of sentences, as in OCR.
  const joining = /\n\p{Ll}/u.test(text.string) ? /^[^\S\n]*\n?[^\S\n]*$/ : /^[^\S\n]*$/;
  let isOpen = false;
  text.words.forEach((word, index) => {
    const [string, previous] = [text.of(word), text.words[index - 1]];
    const gap = previous ? text.string.slice(previous.end, word.start) : "\n";
    const isJoined =
      previous &&
      (/^[-'’]$/.test(gap) ||
        joining.test(isAbbreviation(text.of(previous)) ? gap.replace(/^\./, "") : gap));
    isOpen &&= isJoined;
    const isCommon =
      (!isOpen && SENTENCE_END.test(gap) && lowerCaseWords.has(string.toLowerCase())) ||
      (string === "I" && text.string[word.end] !== ".");
    if (/^[\p{Lu}\p{Lt}]/u.test(string) && !isCommon) {
      if (isOpen) runs.at(-1).end = word.end;
      else runs.push({ ...word });
      isOpen = true;
    } else isOpen &&= PARTICLE.test(string);
  });
  return runs;
}

function knownNames(text) {
  const ends = new Set(text.tokens.map((token) => token.end));
  return text.words.flatMap((word) =>
    [...(names.get(text.of(word)) ?? [])]
      .filter((name) => text.string.startsWith(name, word.start))
      .map((name) => ({ start: word.start, end: word.start + name.length }))
      .filter((range) => ends.has(range.end)),
  );
}

export function likelyNames(text) {
  const found = [...capitalisedRuns(text), ...knownNames(text)].sort(inReadingOrder);
  return found.filter(
    (range, index) => !found.slice(0, index).some((each) => contains(each, range)),
  );
}

/** The stop after (step 1) or before (step -1) the selection, if there is one. */
export function nextStop({ text, marks, selection, isExclusive }, step) {
  const clashes = isExclusive ? overlap : sameRange;
  const free = likelyNames(text).filter((range) => !marks.some((mark) => clashes(mark, range)));
  const stops = [...marks, ...free].sort(inReadingOrder);
  if (step < 0) stops.reverse();
  if (!selection) return stops[0];
  if (stops.includes(selection)) return stops[stops.indexOf(selection) + 1];
  return stops.find((stop) => inReadingOrder(stop, selection) * step > 0);
}
