// Moving and resizing the selection with the arrow keys.

import { wordOnNextLine } from "./surface.js";

/** Follow an arrow key. Shift moves the end, Shift and Ctrl the start; Alt goes by character. */
export function followArrow(editor, event) {
  const { text, selection } = editor;
  const units = event.altKey ? text.characters : text.words;
  const isVertical = event.key === "ArrowUp" || event.key === "ArrowDown";
  const onward = isVertical ? "ArrowDown" : text.direction === "rtl" ? "ArrowLeft" : "ArrowRight";
  const step = event.key === onward ? 1 : -1;
  if (selection && event.shiftKey && !isVertical) {
    return moveEdge(editor, units, event.ctrlKey || event.metaKey ? "start" : "end", step);
  }
  let target;
  if (!selection) target = units.at(step > 0 ? 0 : -1);
  else if (isVertical) target = wordOnNextLine(text.words, selection, step);
  else target = neighbour(units, selection, step);
  if (target) editor.select(target);
}

/** From a selection of several words it steps to the next one inside, so each can be reached. */
function neighbour(units, { start, end }, step) {
  const isAhead = (unit) => (step > 0 ? unit.start > start : unit.end < end);
  return step > 0 ? units.find(isAhead) : units.findLast(isAhead);
}

function moveEdge(editor, units, edge, step) {
  const { start, end } = editor.selection;
  const isAhead = (unit) => (unit[edge] - editor.selection[edge]) * step > 0;
  const unit = step > 0 ? units.find(isAhead) : units.findLast(isAhead);
  const range = unit && { start, end, [edge]: unit[edge] };
  if (range && range.start < range.end) editor.resize(range);
}
