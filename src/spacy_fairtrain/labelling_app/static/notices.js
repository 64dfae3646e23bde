// The status line, and the banner for what could not be saved or fetched.

import { byId, element, fillIfChanged } from "./dom.js";

const STATUS_MS = 4000;
// The first of these that has failed is shown.
const HEADLINES = {
  answer: "Not saved.",
  draft: "Your latest marks are not saved.",
  passage: "The passage could not be opened.",
  state: "Nothing can be saved now.",
};
const failures = {};
let fading;

export function say(sentence, kind = "") {
  const status = byId("status");
  status.textContent = sentence;
  status.className = kind;
  clearTimeout(fading);
  if (sentence && kind !== "pending") fading = setTimeout(say, STATUS_MS, "");
}

/** "Saved" was said of the last answer, and must not seem to cover what came after it. */
export function unsaySaved() {
  if (byId("status").className === "saved") say("");
}

/** Show that `what` has failed or, with no failure, that it works again. */
export function report(what, failure) {
  failures[what] = failure;
  if (failure) unsaySaved();
  const first = Object.keys(HEADLINES).find((each) => failures[each]);
  const shown = failures[first];
  fillIfChanged(byId("trouble"), [first, shown?.status, shown?.message], () =>
    shown ? element("p", {}, element("strong", {}, HEADLINES[first]), " ", explain(shown)) : [],
  );
}

function explain(failure) {
  const reason = failure.message || "The server does not answer.";
  if (!failure.mayPass) return reason;
  return element(
    "span",
    {},
    `${reason} This page keeps your marks and keeps trying. If the server has stopped, run `,
    element("code", {}, "fairtrain label"),
    " again and go on in the tab that it opens: it has every answer and draft saved so far.",
  );
}
