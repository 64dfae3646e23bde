// From a key to its command.

import { commandOfKey, run } from "./commands.js";
import { followArrow } from "./cursor.js";
import { isDialogOpen } from "./dialog.js";
import { byId } from "./dom.js";
import { finderTakes, isFinding } from "./find.js";
import { keyName } from "./key-name.js";
import { labelOfKey } from "./labels.js";
import { TAKING_KEYS } from "./others.js";
import { changed, state } from "./state.js";
import { nextStop } from "./stops.js";

export function listenToKeyboard() {
  // A held Enter must not press one button, or answer one passage, after another.
  const ignoreHeld = (event) => event.repeat && event.key === "Enter" && event.preventDefault();
  document.addEventListener("keydown", ignoreHeld, { capture: true });
  document.addEventListener("keydown", press);
  document.addEventListener("copy", copySelection);
}

function press(event) {
  if (isDialogOpen() || (isFinding() && finderTakes(event))) return;
  const key = keyName(event);
  if (event.target.matches("button") && (key === "Enter" || key === "Space")) return;
  if (state.editor?.text && !state.isBusy && moveSelection(event, key)) {
    event.preventDefault();
    byId("passage").focus({ preventScroll: true });
    return changed();
  }
  const [command, argument] = meaning(key);
  // Space scrolls a text that is only read.
  if (!command || (command === "mark" && !state.editor?.text)) return;
  event.preventDefault();
  if (!event.repeat) run(command, argument);
}

function meaning(key) {
  if (TAKING_KEYS.includes(key)) return ["take", TAKING_KEYS.indexOf(key)];
  const label = labelOfKey(key);
  return label ? ["label", label] : [commandOfKey(key)];
}

/** Whether the key was used. Tab past the last stop leaves the passage, as it does anywhere. */
function moveSelection(event, key) {
  const { editor } = state;
  if (event.key.startsWith("Arrow")) {
    followArrow(editor, event);
    return true;
  }
  if (!["Tab", "Shift+Tab"].includes(key) || !event.target.matches("#passage, body")) return false;
  const stop = nextStop(editor, event.shiftKey ? -1 : 1);
  if (stop) editor.select(stop);
  else {
    editor.selection = null;
    changed();
  }
  return Boolean(stop);
}

function copySelection(event) {
  const { editor } = state;
  if (!editor?.selection || getSelection().toString() || isDialogOpen() || isFinding()) return;
  event.clipboardData.setData("text/plain", editor.text.of(editor.selection));
  event.preventDefault();
}
