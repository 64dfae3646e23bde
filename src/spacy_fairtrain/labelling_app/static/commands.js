// What keys and buttons do, and when each applies.

import { answer, skippingPostpones } from "./answering.js";
import { speak } from "./dom.js";
import { startFinding } from "./find.js";
import { showKeys } from "./help.js";
import { openHistory } from "./history.js";
import { openGuide } from "./labels.js";
import { askAboutGaps, linkNames, mustAskAboutGaps, namesIn } from "./linking.js";
import { openNames } from "./names.js";
import { say } from "./notices.js";
import { takeAnswer } from "./others.js";
import { shownQueues } from "./progress.js";
import { askAboutChange, askWhySkipped } from "./questions.js";
import { scrollOn, showAllContext } from "./sheet.js";
import { changed, isOneClass, state } from "./state.js";
import { back, forward, resume, switchQueue, undoAnswer, visit } from "./travel.js";

const always = () => true;
const hasPassage = (editor) => editor;
const hasSelection = (editor) => editor?.selection;
const isEarlier = () => state.home;
const markToRemove = (editor) =>
  editor?.selection && (editor.selectedMark ?? editor.markAround(editor.selection));

const COMMANDS = {
  save: { keys: ["Enter"], when: hasPassage, run: save },
  unsure: { keys: ["U"], when: hasPassage, run: toggleUnsure },
  skip: { keys: ["S"], when: hasPassage, run: skip },
  label: { when: hasPassage, run: applyLabel },
  mark: {
    keys: ["Space"],
    when: hasSelection,
    run: (editor) => applyLabel(editor, editor.selectedMark?.label ?? state.activeLabel),
  },
  everywhere: { keys: ["A"], when: hasSelection, run: markEverywhere },
  remove: {
    keys: ["Delete", "Backspace"],
    when: markToRemove,
    run: (editor) => editor.remove(markToRemove(editor)),
  },
  reject: {
    keys: ["X"],
    when: (editor) => editor?.suggestions.length || editor?.suggestedLinks.length,
    run: (editor) => editor.rejectSuggestions(),
  },
  link: { keys: ["P"], when: (editor) => namesIn(editor).length, run: linkNames },
  names: { keys: ["Shift+P"], when: () => state.project.linking.has_names, run: openNames },
  release: { keys: ["Escape"], when: hasSelection, run: release },
  find: { keys: ["F"], when: (editor) => editor?.text, run: startFinding },
  take: { when: hasPassage, run: takeAnswer },
  context: { keys: ["+", "Shift++"], when: hasPassage, run: showAllContext },
  scroll: { when: hasPassage, run: scrollOn },
  undo: {
    keys: ["Ctrl+Z"],
    when: always,
    run: (editor) => (editor?.past.length ? editor.undo() : undoAnswer()),
  },
  redo: {
    keys: ["Ctrl+Y", "Ctrl+Shift+Z"],
    when: (editor) => editor?.future.length,
    run: (editor) => editor.redo(),
  },
  back: { keys: ["B"], when: always, run: back },
  forward: { keys: ["N"], when: isEarlier, run: forward },
  resume: { keys: ["R"], when: isEarlier, run: resume },
  queue: { keys: ["Q"], when: always, run: (_, name) => switchQueue(name ?? nextQueue()) },
  history: { keys: ["H"], when: always, run: () => openHistory().then((id) => id && visit(id)) },
  guide: {
    keys: ["L"],
    when: always,
    run: () => openGuide().then((name) => name && run("label", name)),
  },
  keys: { keys: ["?", "F1"], when: always, run: showKeys },
};

export const commandOfKey = (key) =>
  Object.keys(COMMANDS).find((name) => COMMANDS[name].keys?.includes(key));

export const applies = (name) => Boolean(COMMANDS[name].when(state.editor));

export function run(name, argument) {
  if (state.isBusy || !applies(name)) return;
  COMMANDS[name].run(state.editor, argument);
  changed();
}

function save(editor) {
  if (mustAskAboutGaps(editor)) askAboutGaps(editor).then((maySave) => maySave && answer());
  else answer();
}

function applyLabel(editor, label) {
  if (!editor.text) {
    editor.chooseClass(label);
    if (isOneClass()) answer();
    else speak(editor.marks.map((mark) => mark.label).join(", ") || "No label");
    return;
  }
  state.activeLabel = label;
  const mark = editor.selectedMark;
  if (!editor.selection) speak(`Marking as ${label}`);
  else if (mark?.label !== label || mark.suggested) editor.put(editor.selection, label, mark);
}

function markEverywhere(editor) {
  const count = editor.putEverywhere(editor.selectedMark?.label ?? state.activeLabel);
  say(count === 1 ? "It occurs only once" : `Marked ${count} times`);
}

/** First let go of the mark and keep its words, from which a second span can start. */
function release(editor) {
  const mark = editor.selectedMark;
  editor.selection = mark && !editor.isExclusive ? { start: mark.start, end: mark.end } : null;
}

function toggleUnsure(editor) {
  editor.toggleUnsure();
  speak(editor.unsure ? "Unsure" : "Sure");
}

async function skip(editor) {
  if (skippingPostpones()) {
    const choice = editor.isEdited ? await askAboutChange() : "discard";
    return choice && answer(choice === "save" ? "" : "Not now");
  }
  const reason = await askWhySkipped(editor.passage);
  if (reason && editor === state.editor) await answer(reason);
}

function nextQueue() {
  const names = shownQueues().map((queue) => queue.name);
  return names[(names.indexOf(state.queue) + 1) % names.length];
}
