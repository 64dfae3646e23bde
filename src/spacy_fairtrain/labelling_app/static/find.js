// Reaching a word by typing its first letters.

import { byId } from "./dom.js";
import { say } from "./notices.js";
import { changed, state } from "./state.js";
import { likelyNames } from "./stops.js";

const input = byId("find");
let origin = 0;
let matches = [];
let position = 0;

export const fold = (string) => string.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const squeeze = (string) => fold(string).replace(/[\s\p{P}]+/gu, " ");

export const isFinding = () => !byId("finder").hidden;

export function startFinding() {
  origin = state.editor.selection?.end ?? 0;
  matches = [];
  input.value = "";
  byId("finder").hidden = false;
  input.focus();
}

export function listenToFinder() {
  input.addEventListener("input", search);
  input.addEventListener("blur", () => {
    byId("finder").hidden = true;
    changed();
  });
}

/** Whether the finder keeps a key. If not, it closes, and the key acts on what was found. */
export function finderTakes(event) {
  if (event.isComposing) return true;
  const { key, shiftKey } = event;
  // A digit is a label's key, unless a number is being looked for.
  const isLabel = /^\d$/.test(key) && matches.length > 0 && /\p{L}/u.test(input.value);
  const passesOn = isLabel || (shiftKey && (key === "ArrowLeft" || key === "ArrowRight"));
  if (passesOn || key === "Enter" || key === "Escape")
    byId("passage").focus({ preventScroll: true });
  else if (key === "ArrowUp" || (key === "Tab" && shiftKey)) show(position - 1);
  else if (key === "ArrowDown" || key === "Tab") show(position + 1);
  else return true;
  event.preventDefault();
  return !passesOn;
}

function search() {
  const { text } = state.editor;
  const query = squeeze(input.value).trimStart();
  const names = query.includes(" ") ? [] : likelyNames(text);
  matches = text.words.flatMap((first, index) => {
    if (!query) return [];
    // The words that the typed letters reach into.
    for (const { end } of text.words.slice(index, index + query.length)) {
      const words = squeeze(text.of({ start: first.start, end }));
      if (`${words} `.startsWith(query)) {
        const name = names.find((each) => each.start === first.start && each.end >= end);
        return [name ?? { start: first.start, end }];
      }
      if (!query.startsWith(words)) break;
    }
    return [];
  });
  // A capital asks for capitals, which leaves far fewer matches.
  const isCapital = (string) => /^\p{Lu}/u.test(string);
  if (isCapital(input.value)) matches = matches.filter((match) => isCapital(text.of(match)));
  show(
    Math.max(
      0,
      matches.findIndex((match) => match.start >= origin),
    ),
  );
}

function show(index) {
  position = (index + matches.length) % matches.length;
  if (matches.length) state.editor.select(matches[position]);
  else state.editor.selection = null;
  say(matches.length ? `Match ${position + 1} of ${matches.length}` : "No word begins so");
  changed();
}
