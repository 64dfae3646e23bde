// The labels: their keys and colours, the list beside the passage, and the guide.

import { openDialog } from "./dialog.js";
import { byId, element, fill, fillIfChanged, keycap } from "./dom.js";
import { fold } from "./find.js";
import { labelNames, state } from "./state.js";

const LETTERS = [..."CDEGIMOTVWYZ"]; // those that are no command
const KEYS = [..."1234567890", ...LETTERS, ...LETTERS.map((letter) => `Shift+${letter}`)];
const COLOURS = 8;
const MOST_DESCRIBED = 7;

export const labelOfKey = (key) => labelNames()[KEYS.indexOf(key)];

export function colourOf(name) {
  const index = labelNames().indexOf(name);
  return index < 0 ? "colour-none" : `colour-${index % COLOURS}`;
}

function labelButton({ name, description, examples }, attributes) {
  const isNew = state.editor?.passage.new_labels.includes(name);
  return element(
    "button",
    { class: `label ${colourOf(name)}${isNew ? " new" : ""}`, ...attributes },
    keycap(KEYS[labelNames().indexOf(name)]),
    element("bdi", { class: "name" }, name),
    isNew && element("span", { class: "badge" }, "new"),
    description && element("span", { class: "description", dir: "auto" }, description),
    examples.length > 0 &&
      element("span", { class: "examples", dir: "auto" }, examples.join(" · ")),
  );
}

export function drawLabels() {
  const { project, editor, activeLabel } = state;
  const list = byId("labels");
  list.classList.toggle("many", project.labels.length > MOST_DESCRIBED);
  fillIfChanged(list, [project.labels, editor?.passage.new_labels ?? []], () =>
    project.labels.map((label) =>
      labelButton(label, {
        "data-label": label.name,
        title: [label.description, label.examples.join(" · ")].filter(Boolean).join("\n"),
      }),
    ),
  );
  for (const button of list.children) {
    const name = button.dataset.label;
    const mark = !project.task.spans && editor?.marks.find((each) => each.label === name);
    button.setAttribute("aria-pressed", project.task.spans ? name === activeLabel : Boolean(mark));
    button.classList.toggle("suggested", Boolean(mark?.suggested));
  }
}

/** Show all labels in full, to be searched. Resolves to the name of the one chosen, if any. */
export function openGuide() {
  return openDialog("Labels", (close) => {
    const list = element("div", { class: "rows guide" });
    const search = element("input", {
      "aria-label": "Find a label",
      placeholder: "Type part of a name; Enter takes the first",
      autofocus: "",
      input: () => draw(fold(search.value)),
      keydown: (event) => {
        if (event.key !== "Enter" || event.isComposing) return;
        event.preventDefault();
        if (search.value) list.firstChild?.click();
      },
    });
    const draw = (query) => {
      const rank = ({ name, description }) => {
        const folded = fold(name);
        const tests = [folded === query, folded.startsWith(query), folded.includes(query)];
        return [...tests, fold(description).includes(query)].indexOf(true);
      };
      const found = state.project.labels.filter((label) => rank(label) >= 0);
      found.sort((a, b) => rank(a) - rank(b));
      fill(
        list,
        found.map((label) => labelButton(label, { click: () => close(label.name) })),
      );
    };
    draw("");
    return [search, list];
  });
}
