// The form for an entry of one's own.

import { element, keycap } from "./dom.js";

const YEAR = { type: "number", step: 1, min: -9999, max: 9999 };
const degrees = (most) => ({ type: "number", step: "any", min: -most, max: most });
const FIELDS = {
  person: [
    ["sex", "Sex", { list: "sexes", maxlength: 50 }],
    ["birth", "Year of birth", YEAR],
    ["death", "Year of death", YEAR],
  ],
  place: [
    ["latitude", "Latitude", degrees(90)],
    ["longitude", "Longitude", degrees(180)],
  ],
  org: [],
};

/** `save` gets the entry as it is filled in. What it throws is shown, and the form stays. */
export function entryForm(entry, save, ...buttons) {
  const fields = [
    ["name", "Name", { required: "", maxlength: 300, autofocus: "" }],
    ...FIELDS[entry.kind],
    ["note", "Note", { maxlength: 1000, placeholder: "What tells it from its namesakes" }],
  ];
  const inputs = fields.map(([name, , attributes]) =>
    element("input", { name, value: entry[name] ?? "", dir: "auto", ...attributes }),
  );
  const problem = element("p", { class: "alarm", role: "alert" });
  const button = element("button", { class: "primary" }, "Save the entry ", keycap("Enter"));
  const valueOf = ({ type, value }) => (type !== "number" ? value : value ? Number(value) : null);
  async function submit(event) {
    event.preventDefault();
    button.disabled = true;
    try {
      await save({ ...entry, ...Object.fromEntries(inputs.map((x) => [x.name, valueOf(x)])) });
    } catch (failure) {
      problem.textContent = `Not saved. ${failure.message || "The server does not answer."}`;
    }
    button.disabled = false;
  }
  return element(
    "form",
    { class: "entry-form", autocomplete: "off", submit },
    fields.map(([, title], index) =>
      element("label", {}, element("span", {}, title), inputs[index]),
    ),
    element(
      "datalist",
      { id: "sexes" },
      ["female", "male"].map((value) => element("option", { value })),
    ),
    problem,
    element("div", {}, button, ...buttons),
  );
}
