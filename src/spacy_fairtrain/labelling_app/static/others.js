// A disagreement: each person's answer, and where they differ.

import { byId, counted, element, fillIfChanged, keycap } from "./dom.js";
import { sameMark } from "./editor.js";
import { CANNOT_TELL, linkName } from "./entries.js";
import { colourOf } from "./labels.js";
import { inReadingOrder } from "./text.js";

export const TAKING_KEYS = ["J", "K", "Shift+J", "Shift+K"];

const answers = (editor) =>
  editor.passage.others.map(({ by, annotations }) => ({ by, marks: editor.read(annotations) }));
const isOpen = ({ link, linkIsSuggested }) => !link || link === CANNOT_TELL || linkIsSuggested;
const agree = (a, b) => sameMark(a, b) && (isOpen(a) || isOpen(b) || a.link === b.link);
const has = (marks, mark) => marks.some((other) => agree(other, mark));

/** Who gave a mark that not everybody gave; otherwise "". */
export function dispute(editor, mark) {
  const givers = answers(editor).filter(({ marks }) => has(marks, mark));
  return givers.length < editor.passage.others.length ? givers.map(({ by }) => by).join(", ") : "";
}

/** The marks that somebody gave and the editor lacks. */
export function missingMarks(editor) {
  const all = answers(editor).flatMap(({ marks }) => marks);
  return all.filter((mark, index) => !has([...editor.marks, ...all.slice(0, index)], mark));
}

export function takeAnswer(editor, index) {
  const answer = answers(editor)[index];
  if (answer) editor.replaceAll(answer.marks);
}

export function drawOthers(editor) {
  const section = byId("others");
  const all = answers(editor);
  section.hidden = !all.length;
  const colours = all.map(({ marks }) => marks.map((mark) => colourOf(mark.label)));
  fillIfChanged(section, [editor.passage.id, all, colours], () =>
    all.map((answer, index) => answerButton(editor, answer, index)),
  );
  all.forEach(({ marks }, index) => {
    const isTaken =
      marks.length === editor.marks.length && marks.every((mark) => has(editor.marks, mark));
    section.children[index].setAttribute("aria-pressed", isTaken);
  });
}

function answerButton(editor, { by, marks }, index) {
  const own = marks.filter((mark) => dispute(editor, mark)).sort(inReadingOrder);
  const shared = marks.length - own.length;
  const chip = (mark) =>
    element(
      "span",
      { class: `chip ${colourOf(mark.label)}` },
      editor.text && element("bdi", { class: "quoted" }, editor.text.of(mark)),
      element("bdi", {}, mark.label),
      mark.link && element("bdi", {}, ` → ${linkName(mark.link)}`),
    );
  const rest = shared
    ? `${own.length ? "and" : "only"} ${counted(shared, "mark")} that all gave`
    : "";
  return element(
    "button",
    { "data-take": index },
    keycap(TAKING_KEYS[index]),
    element("bdi", { class: "who" }, by),
    own.map(chip),
    element("span", { class: "faint" }, marks.length ? rest : "marked nothing"),
  );
}
