// Modal dialogs.

import { byId, element, keycap } from "./dom.js";
import { keyName } from "./key-name.js";

export const isDialogOpen = () => Boolean(document.querySelector("dialog"));

/** Resolves to what `build`'s content passes to `close`, or to undefined on Escape. */
export function openDialog(title, build) {
  return new Promise((resolve) => {
    const close = (value) => {
      dialog.close();
      dialog.remove();
      byId("passage").focus({ preventScroll: true });
      resolve(value);
    };
    const dialog = element(
      "dialog",
      { "aria-labelledby": "dialog-title", cancel: () => close(), keydown: pressByKey },
      element(
        "div",
        { class: "heading" },
        element("h2", { id: "dialog-title" }, title),
        element("button", { class: "quiet", click: () => close() }, "Close ", keycap("Esc")),
      ),
      build(close),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
}

function pressByKey(event) {
  event.stopPropagation();
  const dialog = event.currentTarget;
  if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    // A box that has a key of its own is passed over.
    const stops = [...dialog.querySelectorAll("input, .rows button")].filter(
      (each) => each === event.target || !each.hasAttribute("aria-keyshortcuts"),
    );
    const next = stops[stops.indexOf(event.target) + (event.key === "ArrowDown" ? 1 : -1)];
    if (next) event.preventDefault();
    return next?.focus();
  }
  if (event.target.matches("input") || event.repeat) return;
  const key = keyName(event);
  const target = [...dialog.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key === key,
  );
  if (!target) return;
  event.preventDefault();
  target.click();
}

/** Buttons for the keys 1, 2, … from {value: wording}. None has the focus, so Enter picks none. */
export function choices(wordings, close) {
  const buttons = Object.entries(wordings).map(([value, wording], index) =>
    element(
      "button",
      { "data-key": index + 1, click: () => close(value) },
      keycap(`${index + 1}`),
      wording,
    ),
  );
  return element("div", { class: "rows", tabindex: -1, autofocus: "" }, buttons);
}
