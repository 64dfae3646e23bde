// The buttons, and the hint that says what to do next.

import { applies, run } from "./commands.js";
import { byId, counted, element, fill, keycap } from "./dom.js";
import { entryOf, linkWords } from "./entries.js";
import { isFinding } from "./find.js";
import { colourOf } from "./labels.js";
import { unlinkedIn } from "./linking.js";
import { isOneClass, labelNames, state } from "./state.js";

const BUTTONS = "[data-command], [data-label], [data-queue], [data-take]";

export function listenToButtons() {
  // The focus stays on the passage, so that Enter still saves and does not press the button again.
  document.addEventListener("mousedown", (event) => {
    if (event.target.closest(BUTTONS)) event.preventDefault();
  });
  document.addEventListener("click", (event) => {
    const { command, label, queue, take } = event.target.closest(BUTTONS)?.dataset ?? {};
    // The second click of a double click would answer a passage unseen.
    if (event.detail > 1 && (command === "save" || (label && isOneClass()))) return;
    if (command) run(command);
    else if (label) run("label", label);
    else if (queue) run("queue", queue);
    else if (take) run("take", Number(take));
  });
}

export function drawControls() {
  const { editor } = state;
  for (const button of document.querySelectorAll("[data-command]")) {
    button.disabled = !applies(button.dataset.command);
  }
  byId("unsure").setAttribute("aria-pressed", Boolean(editor?.unsure));
  byId("save-text").textContent = editor ? saveWording(editor) : "Save";
  const left = unlinkedIn(editor).length;
  byId("link-text").textContent = left ? `Link ${counted(left, "name")}` : "Change a link";
  byId("link").classList.toggle("quiet", !left);
  byId("names").hidden = !applies("names");
  fill(byId("hint"), editor ? hint(editor) : []);
}

function saveWording({ suggestions, suggestedLinks, marks }) {
  const accepted = [
    suggestions.length && counted(suggestions.length, "suggestion"),
    suggestedLinks.length && counted(suggestedLinks.length, "link"),
  ].filter(Boolean);
  if (accepted.length) return `Accept ${accepted.join(", ")}`;
  return marks.length || isOneClass() ? "Save" : "Nothing to mark";
}

const chip = (label, suffix = "") =>
  element("bdi", { class: `chip ${colourOf(label)}` }, label + suffix);

function hint({ text, marks, selection, selectedMark }) {
  if (!text) {
    const order = (mark) => labelNames().indexOf(mark.label);
    const chosen = marks.toSorted((a, b) => order(a) - order(b));
    return [
      ...chosen.map((mark) => chip(mark.label, mark.suggested ? "?" : "")),
      isOneClass() ? "A label's key answers and goes on." : "A label's key turns it on or off.",
    ];
  }
  if (isFinding()) return [keycap("Tab"), " next match, a label's digit marks it"];
  if (selectedMark?.link) {
    const words = [linkWords(selectedMark), entryOf(selectedMark.link)?.note].filter(Boolean);
    return [element("bdi", { class: "one-line" }, words.join(" · "))];
  }
  if (selectedMark) return ["A label's key relabels, ", keycap("⇧←"), keycap("⇧→"), " resize"];
  if (selection)
    return ["A label's key marks it, or ", keycap("Space"), " as ", chip(state.activeLabel)];
  return [
    "Click or drag to mark ",
    chip(state.activeLabel),
    " or ",
    keycap("Tab"),
    " to a name, ",
    keycap("F"),
    " to find",
  ];
}
