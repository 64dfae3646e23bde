// What the page asks before it skips, drops or overwrites anything.

import { choices, openDialog } from "./dialog.js";
import { element, keycap } from "./dom.js";
import { linkName } from "./entries.js";

const REASONS = ["Unreadable", "In another language", "Not part of the text, such as a title page"];

export function askWhySkipped({ is_test }) {
  return openDialog("Why skip this passage?", (close) => {
    const other = element("input", { dir: "auto", autocomplete: "off" });
    const submit = (event) => {
      event.preventDefault();
      if (other.value.trim()) close(other.value.trim());
    };
    const warning =
      "This is a test passage. The skip is recorded and reported, since leaving out hard passages " +
      "makes the score look better than it is. If it is only hard, answer it and mark it unsure.";
    return [
      is_test
        ? element("p", { class: "notice" }, warning)
        : element("p", {}, "The reason is recorded, and the passage's marks are not kept."),
      choices(Object.fromEntries(REASONS.map((reason) => [reason, reason])), close),
      element(
        "form",
        { submit },
        element(
          "label",
          { "data-key": REASONS.length + 1 },
          keycap(`${REASONS.length + 1}`),
          "Other",
          other,
        ),
        element("button", {}, "Skip"),
      ),
    ];
  });
}

export function askAboutChange() {
  return openDialog("Your change is not saved yet", (close) =>
    choices({ save: "Save the change", discard: "Discard it" }, close),
  );
}

export function askWhichAnswer(reason, mine, stored) {
  const points = [...stored.text];
  const listed = (annotations) =>
    annotations
      .map(({ label, start, end, link }) => {
        const what = link ? `${label} → ${linkName(link)}` : label;
        return start < 0 ? label : `${points.slice(start, end).join("")} (${what})`;
      })
      .join(", ") || "nothing marked";
  const row = (name, text) => [element("dt", {}, name), element("dd", { dir: "auto" }, text)];
  return openDialog("This passage was answered meanwhile", (close) => [
    element("p", {}, reason),
    element(
      "dl",
      { class: "table" },
      row("Saved", stored.skipped ? `skipped: ${stored.skipped}` : listed(stored.annotations)),
      row("Here", mine.skipped ? `skipped: ${mine.skipped}` : listed(mine.annotations)),
    ),
    choices({ stored: "Keep the saved answer", mine: "Replace it with the one here" }, close),
  ]);
}
