// Going to earlier passages and other queues, without dropping an edit on the way.

import { Failure, get, post } from "./api.js";
import { answered, save } from "./answering.js";
import { forgetDraft, hasUnsentDrafts, sendDrafts, withholdDraft } from "./drafts.js";
import { report, say } from "./notices.js";
import { fetchEditor, show, showHome, showNext } from "./passages.js";
import { askAboutChange } from "./questions.js";
import { state } from "./state.js";

// The passages that Back walks through, newest first. It is fixed while one is among them.
let trail = [];
let fetched = 0;

/** Whether the passage may be left. A draft is kept; a change to an answer needs a decision. */
async function mayLeave() {
  const { editor } = state;
  if (state.home && editor.passage.is_answered && editor.isEdited) {
    const choice = await askAboutChange();
    if (choice !== "discard") return choice === "save" && (await save()).isSettled;
    await withholdDraft(editor.passage.id);
    await post("drafts", { ...editor.work, annotations: null });
    forgetDraft(editor.passage.id);
    return true;
  }
  await sendDrafts();
  if (hasUnsentDrafts()) say("Staying here until your marks are saved");
  else if (editor?.isEdited) say("Your marks are kept as a draft");
  return !hasUnsentDrafts();
}

async function travel(findWay) {
  state.isBusy = true;
  try {
    const go = await findWay();
    if (go && (await mayLeave())) {
      state.isBusy = true;
      await go();
    }
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    say(failure.message || "The server does not answer");
    report("state", failure);
  } finally {
    state.isBusy = false;
  }
}

function startTrail() {
  if (state.home) return;
  const ids = answered.filter((each) => !each.isCorrection).map((each) => each.id);
  trail = [...new Set(ids.reverse())].filter((id) => id !== state.editor?.passage.id);
  fetched = 0;
}

async function trailAt(index) {
  while (index >= trail.length) {
    const { rows } = await get("history", { own: 1, offset: fetched });
    if (!rows.length) break;
    fetched += rows.length;
    const left = (state.home ?? state).editor?.passage.id;
    trail.push(...rows.map((row) => row.id).filter((id) => id !== left && !trail.includes(id)));
  }
  return trail[index];
}

async function open(id, past = []) {
  const home = state.home ?? { editor: state.editor };
  if (id === home.editor?.passage.id) return show(home.editor);
  const editor = await fetchEditor(id);
  if (!editor.past.length) editor.past = [...past];
  show(editor, home);
}

export function visit(id, past) {
  startTrail();
  return travel(() => () => open(id, past));
}

export function back() {
  startTrail();
  return travel(async () => {
    const id = await trailAt(state.home ? trail.indexOf(state.editor.passage.id) + 1 : 0);
    return id ? () => open(id) : say("There is no earlier passage");
  });
}

export function forward() {
  const id = trail[trail.indexOf(state.editor.passage.id) - 1];
  return id ? visit(id) : resume();
}

export const resume = () => travel(() => showHome);

/** Undo with nothing left to undo here: reopen what was answered last, with its own undo. */
export function undoAnswer() {
  const last = answered.at(-1);
  return last && !state.home ? visit(last.id, last.past) : back();
}

export function switchQueue(queue) {
  return travel(() => async () => {
    const next = await get("next", { queue });
    state.queue = queue;
    showNext(next);
  });
}
