// The list of keys.

import { openDialog } from "./dialog.js";
import { element } from "./dom.js";
import { state } from "./state.js";

// Keys stand in braces.
const ANSWERING = [
  ["{Enter}", "Save, with all suggestions, and go on"],
  ["{1} … {0}, {L}", "A label by its key, or by its name"],
  ["{X}", "Reject all suggestions"],
  ["{U}", "Unsure, on or off"],
  ["{S}", "Skip, with a reason"],
  ["{J} {K}", "Take one side of a disagreement"],
  ["{Ctrl+Z} {Ctrl+Y}", "Undo, also after saving; redo"],
];
const MOVING = [
  ["{B} {N}", "Back and next among your answers"],
  ["{R}", "Return to where you were"],
  ["{H}", "Search the history"],
  ["{Q}", "Next queue"],
  ["{+}", "More of the text around"],
];
const SPANS = [
  ["{Tab} {Shift+Tab}", "Next or previous mark or likely name"],
  ["{F}", "Find a word by its first letters"],
  ["{←} {→} {↑} {↓}", "Move by word or line"],
  ["{Shift+←} {→}", "Move the end"],
  ["{Ctrl+Shift+←} {→}", "Move the start"],
  ["{Alt}", "With arrows or mouse: by character"],
  ["{Space}", "Mark with the active label"],
  ["{A}", "Mark every occurrence"],
  ["{Del}", "Remove the mark"],
  ["{Esc}", "Let go of the selection"],
];
const LINKS = [
  ["{P}", "Link the selected name, then each that has no link"],
  ["{1} … {9}", "Choose a candidate; letters search the register"],
  ["{0} {?} {+}", "Not in the register; cannot tell; new entry"],
  ["{<} {>}", "Previous or next name"],
  ["{Shift+P}", "The pool's most frequent uncertain names"],
];
const MOUSE = [
  ["Click, drag", "Mark words; a label's key corrects the label"],
  ["Click a mark", "Select it; drag its ends to resize"],
  ["Right-click, ×", "Remove the mark"],
];

function section([title, rows]) {
  const keys = (text) =>
    text.split(/[{}]/).map((part, index) => (index % 2 ? element("kbd", {}, part) : part));
  const cells = rows.flatMap(([key, effect]) => [
    element("dt", {}, keys(key)),
    element("dd", {}, effect),
  ]);
  return element("section", {}, element("h3", {}, title), element("dl", { class: "table" }, cells));
}

export function showKeys() {
  const spans = state.project.task.spans && { "Spans by keyboard": SPANS, "Spans by mouse": MOUSE };
  const links = state.project.linking.is_on && { Links: LINKS };
  const sections = Object.entries({
    Answering: ANSWERING,
    "Moving about": MOVING,
    ...spans,
    ...links,
  });
  return openDialog("Keys", () => element("div", { class: "keys" }, sections.map(section)));
}
