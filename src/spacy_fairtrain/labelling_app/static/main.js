// Starting the page.

import { drawControls, listenToButtons } from "./controls.js";
import { byId } from "./dom.js";
import { hasUnsentDrafts } from "./drafts.js";
import { drawMarks } from "./drawing.js";
import { listenToFinder } from "./find.js";
import { listenToKeyboard } from "./keyboard.js";
import { drawLabels } from "./labels.js";
import { listenToMouse } from "./mouse.js";
import { askAgain } from "./passages.js";
import { drawProgress } from "./progress.js";
import { refreshProject } from "./project.js";
import { drawGoesOn, drawSheet } from "./sheet.js";
import { changed, onChange, state } from "./state.js";
import { visit } from "./travel.js";

const POLL_MS = 2000;
const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));

function redrawOnResize() {
  let width;
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width === width) return;
    width = contentRect.width;
    requestAnimationFrame(() => state.editor?.text && drawMarks(state.editor));
  }).observe(byId("text"));
  const heights = new ResizeObserver(drawGoesOn);
  for (const id of ["text", "reading"]) heights.observe(byId(id));
}

await refreshProject();
while (!state.project) await pause().then(refreshProject);

const place = new URLSearchParams(location.hash.slice(1));
if (state.project.queues.some(({ name }) => name === place.get("queue")))
  state.queue = place.get("queue");

// The sheet comes late, since marks are placed by measuring the finished page.
for (const draw of [drawProgress, drawLabels, drawControls, drawSheet, drawGoesOn]) onChange(draw);
listenToKeyboard();
listenToMouse();
listenToButtons();
listenToFinder();
redrawOnResize();
byId("reading").addEventListener("scroll", drawGoesOn);
addEventListener("beforeunload", (event) => hasUnsentDrafts() && event.preventDefault());
changed();

if (place.has("passage")) await visit(place.get("passage"));
if (!state.editor) await askAgain();
for (;;) await pause().then(refreshProject);
