// Putting a passage on screen.

import { get } from "./api.js";
import { byId } from "./dom.js";
import { keepDraft, strandedDraft } from "./drafts.js";
import { Editor } from "./editor.js";
import { rememberEntries } from "./entries.js";
import { report, unsaySaved } from "./notices.js";
import { changed, labelNames, state } from "./state.js";
import { rememberWords } from "./stops.js";

const [WAITING_MS, IDLE_MS] = [1000, 4000];
let asking;

export function editorFor(passage) {
  rememberEntries(passage.entries);
  const stranded = strandedDraft(passage);
  const editor = new Editor(passage, state.project.task, ({ draft }) => {
    unsaySaved();
    keepDraft(draft);
  });
  if (stranded?.annotations) editor.replaceAll(editor.read(stranded.annotations));
  if (editor.text) rememberWords(passage);
  return editor;
}

export const fetchEditor = async (id) =>
  editorFor((await get(`passages/${encodeURIComponent(id)}`)).passage);

/** `home` is what to return to, when this is an earlier passage. */
export function show(editor, home = null) {
  clearTimeout(asking);
  Object.assign(state, { editor, home });
  const newLabel = editor?.passage.new_labels.find((name) => labelNames().includes(name));
  state.activeLabel = newLabel ?? state.activeLabel;
  // The address says where we are, so a reload comes back here.
  const place = { queue: state.queue, ...(home && { passage: editor.passage.id }) };
  history.replaceState(null, "", `#${new URLSearchParams(place)}`);
  report("passage", null);
  report("answer", null);
  changed();
  if (editor) byId("passage").focus({ preventScroll: true });
  else asking = setTimeout(askAgain, state.isWaiting ? WAITING_MS : IDLE_MS);
}

export function showNext({ passage, waiting }) {
  state.isWaiting = waiting;
  show(passage && editorFor(passage));
}

export async function askAgain() {
  const { queue } = state;
  const isWanted = () => !state.editor && state.queue === queue;
  try {
    const next = await get("next", { queue });
    if (isWanted()) showNext(next);
  } catch (failure) {
    if (!isWanted()) return;
    report("passage", failure);
    asking = setTimeout(askAgain, WAITING_MS);
  }
}

/** Go back to the passage that was left for an earlier one, as it was left. */
export async function showHome() {
  const editor = state.home?.editor;
  if (editor && editor.passage.id !== state.editor.passage.id) return show(editor);
  state.isWaiting = true;
  show(null);
  clearTimeout(asking);
  await askAgain();
}
