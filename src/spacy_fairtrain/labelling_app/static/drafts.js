// Sending every edit to the server. What cannot be sent waits in the browser's own storage.

import { post } from "./api.js";
import { report } from "./notices.js";

const RETRY_MS = 1500;
const unsent = new Map(); // the latest work on each passage
let sending = Promise.resolve();
let retry;

export const hasUnsentDrafts = () => unsent.size > 0;

export function keepDraft(work) {
  unsent.set(work.passage, work);
  return sendDrafts();
}

/** One request at a time, so that an older draft never lands on a newer one. */
export function sendDrafts() {
  sending = sending.then(async () => {
    clearTimeout(retry);
    for (const [id, work] of unsent) {
      try {
        await post("drafts", work);
        report("draft", null);
      } catch (failure) {
        // A second tab's answer is dealt with when this one is saved.
        if (failure.status !== 409) report("draft", failure);
        if (failure.mayPass) {
          for (const each of unsent.values())
            store((storage) => storage.setItem(slot(each.passage), JSON.stringify(each)));
          retry = setTimeout(sendDrafts, RETRY_MS);
          return;
        }
      }
      if (unsent.get(id) === work) forgetDraft(id);
    }
  });
  return sending;
}

/** Hold back a passage's draft, so that none arrives after its answer. */
export function withholdDraft(id) {
  unsent.delete(id);
  return sending;
}

export function forgetDraft(id) {
  unsent.delete(id);
  store((storage) => storage.removeItem(slot(id)));
}

/** The annotations that an earlier tab could not send, unless the passage was answered since. */
export function strandedDraft({ id, seen }) {
  const work = store((storage) => JSON.parse(storage.getItem(slot(id))));
  return JSON.stringify(work?.seen) === JSON.stringify(seen) ? work : null;
}

const slot = (id) => JSON.stringify(["draft", document.title, id]);

function store(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // switched off or full; the banner already says that the marks are not saved
  }
}
