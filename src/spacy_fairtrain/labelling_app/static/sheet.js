// The passage with its fields, its notes and the text around it.

import { byId, element, fill, speak } from "./dom.js";
import { drawMarks } from "./drawing.js";
import { linkWords } from "./entries.js";
import { drawOthers } from "./others.js";
import { state } from "./state.js";
import { showLongText } from "./surface.js";
import { direction, visible } from "./text.js";

const CONTEXT_LENGTH = 140;
let shown = null;
let selected = null;

export function drawSheet() {
  const { editor } = state;
  byId("sheet").hidden = !editor;
  byId("empty").hidden = Boolean(editor);
  const isNew = editor !== shown;
  shown = editor;
  if (!editor) return drawEmpty();
  if (isNew) drawPassage(editor);
  drawOthers(editor);
  if (editor.text) drawMarks(editor);
  if (isNew) byId("reading").scrollTop = 0;
  if (editor.selection && editor.selection !== selected) announceSelection(editor);
  selected = editor.selection;
}

/** Say so while the passage's end is out of sight, lest it be saved half read. */
export function drawGoesOn() {
  const [text, view] = ["text", "reading"].map((id) => byId(id).getBoundingClientRect());
  byId("below").classList.toggle("shown", text.bottom > view.bottom + 8);
}

export const scrollOn = () => byId("reading").scrollBy(0, 0.7 * byId("reading").clientHeight);

function drawEmpty() {
  const { queue, project, isWaiting } = state;
  const isFirst = queue === project.queues[0].name;
  const done = isFirst
    ? "There are no more passages to answer."
    : "This queue is done. Q goes to another.";
  const sentence = isWaiting ? "Choosing the next passages…" : done;
  if (byId("empty").textContent !== sentence) byId("empty").textContent = sentence;
}

function drawPassage({ passage, text }) {
  byId("document").textContent = passage.document;
  const fields = Object.entries(passage.fields).filter(
    ([, value]) => value !== null && value !== "",
  );
  const field = ([name, value]) =>
    element(
      "div",
      { title: `${value}` },
      element("dt", {}, name),
      element("dd", { dir: "auto" }, `${value}`),
    );
  fill(byId("fields"), fields.map(field));
  const badge = (name, title) => element("span", { class: "badge", title }, name);
  fill(
    byId("badges"),
    passage.is_test && badge("test passage", "It measures the model, so it has no suggestions."),
    passage.is_draft && badge("draft", "Your marks were kept, but are not yet an answer."),
  );
  drawNotes(passage);
  for (const id of ["before", "text", "after"]) {
    Object.assign(byId(id), { dir: direction(passage.text), lang: state.project.lang });
  }
  drawContext("before", passage.before);
  drawContext("after", passage.after);
  byId("passage").className = text ? "markable" : "";
  byId("passage").setAttribute("role", text ? "application" : "region");
  if (!text) showLongText(passage.text);
  speak(passage.text.slice(0, 2000));
}

function drawNotes({ note, new_labels }) {
  byId("earlier").hidden = !state.home;
  const news = new_labels.length ? `New since this was answered: ${new_labels.join(", ")}.` : "";
  const queue = state.project.queues.slice(1).find(({ name }) => name === state.queue);
  const sentence = `${note} ${news}`.trim() || (state.home ? "" : (queue?.help ?? ""));
  Object.assign(byId("note"), { textContent: sentence, hidden: !sentence });
}

export function showAllContext() {
  for (const id of ["before", "after"]) drawContext(id, shown.passage[id], Infinity);
}

function drawContext(id, string, length = CONTEXT_LENGTH) {
  const characters = [...new Intl.Segmenter().segment(visible(string).replace(/\s+/g, " ").trim())];
  const join = (some) => some.map(({ segment }) => segment).join("");
  const paragraph = byId(id);
  paragraph.hidden = !characters.length;
  if (characters.length <= length) return fill(paragraph, join(characters));
  const attributes = {
    "aria-label": `More of the text ${id}`,
    title: "Show more (+)",
    tabindex: -1,
  };
  const more = element("button", { ...attributes, "data-command": "context" }, "…");
  // Cut at a space where the script has them.
  if (id === "before")
    fill(paragraph, more, join(characters.slice(-length)).replace(/^\S{0,20} /, ""));
  else fill(paragraph, join(characters.slice(0, length)).replace(/ \S{0,20}$/, ""), more);
}

function announceSelection({ text, selection, selectedMark }) {
  const label = selectedMark
    ? `, ${selectedMark.suggested ? "suggested " : ""}${selectedMark.label}`
    : "";
  const link = selectedMark && linkWords(selectedMark);
  speak(text.of(selection) + label + (link ? `, ${link}` : ""));
  document.querySelector(".selection")?.scrollIntoView({ block: "nearest" });
}
