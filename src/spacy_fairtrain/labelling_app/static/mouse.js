// Marking with the mouse.

import { run } from "./commands.js";
import { byId } from "./dom.js";
import { drawSelection, markOfTag } from "./drawing.js";
import { changed, state } from "./state.js";
import { isUnder, offsetAt } from "./surface.js";

const DRAG_PIXELS = 5;
const WAKING_MS = 200;
const passage = byId("passage");
let wokenAt = -Infinity;

export function listenToMouse() {
  addEventListener("focus", (event) => (wokenAt = event.timeStamp));
  passage.addEventListener("mousedown", press);
  passage.addEventListener("contextmenu", removeUnderPointer);
  passage.addEventListener("click", clickTag);
}

const editable = () => (state.editor?.text && !state.isBusy ? state.editor : null);
const tagged = (event) => markOfTag.get(event.target.closest(".tag"));

function unitUnder(event, { text }) {
  const offset = offsetAt(event);
  return (event.altKey ? text.characters : text.words).find(
    (unit) => unit.start <= offset && offset <= unit.end && isUnder(event, unit),
  );
}

function markUnder(event, editor) {
  const under = editor.marks.filter((mark) => isUnder(event, mark));
  return under.sort((a, b) => a.end - a.start - (b.end - b.start))[0];
}

function clickTag(event) {
  const [editor, mark] = [editable(), tagged(event)];
  if (!editor || !mark) return;
  if (event.target.matches(".remove")) editor.remove(mark);
  else if (editor.marks.includes(mark)) editor.select(mark);
  else editor.put(mark, mark.label); // one side of a disagreement
  changed();
  if (event.target.matches(".link") && editor.selection === mark) run("link");
}

function removeUnderPointer(event) {
  const editor = editable();
  const mark = editor && (tagged(event) ?? markUnder(event, editor));
  if (!editor?.marks.includes(mark)) return;
  event.preventDefault();
  editor.remove(mark);
  changed();
}

function press(down) {
  const editor = editable();
  if (!editor || down.button !== 0) return;
  down.preventDefault();
  passage.focus({ preventScroll: true });
  if (tagged(down)) return;
  passage.classList.add("dragging");
  const edge = down.target.dataset.edge;
  const anchor = edge ? editor.selection[edge === "start" ? "end" : "start"] : offsetAt(down);
  let reached = null;
  let isDrag = false;

  const dragged = (event) => {
    isDrag ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > DRAG_PIXELS;
    reached = offsetAt(event) ?? reached;
    if (!isDrag || anchor === null || reached === null) return null;
    const range = { start: Math.min(anchor, reached), end: Math.max(anchor, reached) };
    const snapped = editor.text.snap(range, event.altKey);
    if (!edge || !snapped) return snapped;
    const resized = {
      start: editor.selection.start,
      end: editor.selection.end,
      [edge]: snapped[edge],
    };
    return resized.start < resized.end ? resized : null;
  };
  const move = (event) => drawSelection(editor, dragged(event));
  const release = (up) => {
    removeEventListener("mousemove", move);
    const range = editor === editable() && dragged(up);
    if (range && edge) editor.resize(range);
    else if (range) editor.put(range, state.activeLabel);
    // The click that brings the window to the front marks nothing.
    else if (editor === editable() && !edge && down.timeStamp - wokenAt > WAKING_MS)
      click(down, editor);
    passage.classList.remove("dragging");
    changed();
  };
  addEventListener("mousemove", move);
  addEventListener("mouseup", release, { once: true });
}

function click(event, editor) {
  const [unit, mark, { selection }] = [unitUnder(event, editor), markUnder(event, editor), editor];
  if (unit && selection && event.shiftKey) {
    const { start, end } = selection;
    editor.resize(unit.start < start ? { start: unit.start, end } : { start, end: unit.end });
  } else if (mark && (event.detail < 2 || editor.isExclusive)) editor.select(mark);
  else if (!unit) editor.selection = null;
  else if (mark?.start !== unit.start || mark.end !== unit.end) editor.put(unit, state.activeLabel);
}
