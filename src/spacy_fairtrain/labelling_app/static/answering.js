// Saving an answer. The page moves on only once the server has it on disk.

import { Failure, post } from "./api.js";
import { isDialogOpen } from "./dialog.js";
import { forgetDraft, keepDraft, withholdDraft } from "./drafts.js";
import { report, say } from "./notices.js";
import { askAgain, show, showHome, showNext } from "./passages.js";
import { refreshProject } from "./project.js";
import { askWhichAnswer } from "./questions.js";
import { isOneClass, labelNames, state } from "./state.js";
import { rememberNames } from "./stops.js";

const RETRY_MS = 1500;
let retry;

/** What was answered since the page opened, oldest first: {id, past, isCorrection}. */
export const answered = [];

/** In a queue of answered passages a skip means "not now", and withdraws no answer. */
export const skippingPostpones = () =>
  !state.home &&
  state.queue !== "new" &&
  (state.editor.passage.is_answered || state.queue === "second_opinion");

/** Save the passage on screen and go on. A reason skips it. */
export async function answer(skipped = "") {
  const { editor, home } = state;
  const { marks, unsure } = editor;
  const result = await save(skipped);
  if (result.mayPass) {
    // An edit takes the answer back: the retry must not send what was never confirmed.
    const retryIfUnchanged = () => {
      if (state.editor !== editor || editor.marks !== marks || editor.unsure !== unsure) {
        report("answer", null);
        say("Changed since: press Enter to save", "pending");
      } else if (state.isBusy || isDialogOpen()) retry = setTimeout(retryIfUnchanged, RETRY_MS);
      else answer(skipped);
    };
    retry = setTimeout(retryIfUnchanged, RETRY_MS);
  }
  if (!result.isSettled) return;
  if (home) await showHome();
  else if (result.next) showNext(result.next);
  else {
    state.isWaiting = true;
    show(null);
    await askAgain();
  }
}

/** Save the passage on screen. `isSettled` says that it may be left. */
export async function save(skipped = "") {
  const { editor } = state;
  const { id } = editor.passage;
  clearTimeout(retry);
  if (isOneClass() && !skipped && editor.marks.length !== 1) {
    say("Choose a label first");
    return {};
  }
  const queue = state.home ? "new" : state.queue;
  const isPostponed = skipped && skippingPostpones();
  const body = { ...editor.work, queue, labels: labelNames(), skipped };
  if (skipped) Object.assign(body, { annotations: [], unsure: false });
  state.isBusy = true;
  say("Saving…", "pending");
  try {
    await withholdDraft(id);
    const result = await send(body);
    forgetDraft(id);
    report("draft", null);
    answered.push({
      id,
      past: result.next && !skipped ? editor.past : [],
      isCorrection: Boolean(state.home),
    });
    rememberNames(editor);
    if (!result.next) say("The saved answer stays");
    else if (isPostponed) say("Left for later");
    else say(skipped ? "Skip saved" : "Saved", "saved");
    refreshProject();
    return { ...result, isSettled: true };
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    say("Not saved", "pending");
    report("answer", failure);
    if (editor.isEdited) keepDraft(editor.work);
    return { mayPass: failure.mayPass };
  } finally {
    state.isBusy = false;
  }
}

async function send(body) {
  try {
    return { next: await post("answers", body) };
  } catch (failure) {
    if (failure.status !== 409 || !failure.passage) throw failure;
    say("Not saved", "pending");
    const choice = await askWhichAnswer(failure.message, body, failure.passage);
    const { seen } = failure.passage;
    if (choice === "mine") return send({ ...body, seen });
    if (choice !== "stored") throw failure;
    await post("drafts", { ...body, annotations: null, seen });
    return {};
  }
}
