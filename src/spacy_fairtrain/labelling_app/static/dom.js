// Building elements. Strings always become text nodes, so users' text is never read as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== undefined) made.setAttribute(name, value);
  }
  return fill(made, ...children);
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat().filter(Boolean));
  return parent;
}

export const keycap = (key) => key && element("kbd", {}, key.replace("Shift+", "⇧"));

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const drawnFrom = new WeakMap();

/** Rebuild only when the data differ, since rebuilding takes the focus and is read out again. */
export function fillIfChanged(parent, data, build) {
  const signature = JSON.stringify(data);
  if (drawnFrom.get(parent) === signature) return;
  drawnFrom.set(parent, signature);
  fill(parent, build());
}

/** Tell a screen reader what others see. */
export function speak(sentence) {
  byId("spoken").textContent = sentence;
}
