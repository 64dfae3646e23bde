// The passage's text on screen, and where its characters are. Marks are drawn over the text and
// not into it, so words keep their place, their joined letters and their order.

import { byId, element, fill } from "./dom.js";
import { visible } from "./text.js";

const BLOCK_LENGTH = 4000;
const surface = byId("text");
let pieces = []; // {node, start} of each text node

/** Show text that can be marked. Each of `gaps` adds {pixels} below the line of its {offset}. */
export function showText(string, gaps = []) {
  const shown = visible(string);
  const starts = [0, ...gaps.map((gap) => gap.offset)];
  pieces = starts.map((start, index) => ({
    start,
    node: document.createTextNode(shown.slice(start, starts[index + 1])),
  }));
  const struts = gaps.map(({ pixels }) => {
    const strut = element("span");
    strut.style.verticalAlign = `${-pixels}px`;
    return strut;
  });
  fill(
    surface,
    pieces.flatMap(({ node }, index) => [node, struts[index]]),
  );
}

/** Show text that is only read. The browser lays out just the blocks in sight, even of a novel. */
export function showLongText(string) {
  const blocks = [];
  for (let start = 0, end; start < string.length; start = end) {
    end = blockEnd(string, start + BLOCK_LENGTH);
    blocks.push(element("div", { class: "block" }, visible(string.slice(start, end))));
  }
  fill(surface, blocks);
}

function blockEnd(string, from) {
  const ahead = string.slice(from, from + BLOCK_LENGTH);
  if (ahead.length < BLOCK_LENGTH) return string.length;
  const cut = /\n/.exec(ahead) ?? /[.!?] |。/.exec(ahead) ?? /[ \p{L}](?=\p{L})/u.exec(ahead);
  return cut ? from + cut.index + cut[0].length : from;
}

/** The boxes that a range fills, measured from the text's corner. */
export function boxesOf({ start, end }) {
  const corner = surface.getBoundingClientRect();
  // Fonts differ much in the height that they claim, and the lanes need the same room with each.
  const reach = 0.66 * parseFloat(getComputedStyle(surface).fontSize);
  const range = document.createRange();
  const boxes = [];
  for (const piece of pieces) {
    const [from, to] = [
      Math.max(start - piece.start, 0),
      Math.min(end - piece.start, piece.node.length),
    ];
    if (from >= to) continue;
    range.setStart(piece.node, from);
    range.setEnd(piece.node, to);
    for (const { left, right, top, bottom, width } of range.getClientRects()) {
      if (width < 0.5) continue;
      const middle = (top + bottom) / 2 - corner.top;
      boxes.push({
        left: left - corner.left,
        right: right - corner.left,
        top: middle - reach,
        bottom: middle + reach,
      });
    }
  }
  return boxes;
}

export const onSameLine = (a, b) => a.top < b.bottom - 4 && b.top < a.bottom - 4;

/** The offset between characters that is nearest to the pointer. */
export function offsetAt({ clientX, clientY }) {
  const [text, view] = [surface, byId("reading")].map((each) => each.getBoundingClientRect());
  const x = Math.min(Math.max(clientX, text.left + 1), text.right - 1);
  const y = Math.min(
    Math.max(clientY, text.top + 2, view.top + 2),
    text.bottom - 2,
    view.bottom - 2,
  );
  const caret = document.caretPositionFromPoint?.(x, y) ?? document.caretRangeFromPoint?.(x, y);
  const piece = pieces.find(({ node }) => node === (caret?.offsetNode ?? caret?.startContainer));
  return piece ? piece.start + (caret.offset ?? caret.startOffset) : null;
}

export function isUnder({ clientX, clientY }, range) {
  const corner = surface.getBoundingClientRect();
  const [x, y] = [clientX - corner.left, clientY - corner.top];
  return boxesOf(range).some(
    (box) => box.left <= x && x <= box.right && box.top - 4 <= y && y <= box.bottom + 4,
  );
}

/** The word straight below (step 1) or above (step -1) a range. */
export function wordOnNextLine(words, range, step) {
  const [from] = boxesOf(range);
  if (!from) return undefined;
  const beyond = words
    .map((word) => ({ word, box: boxesOf(word)[0] }))
    .filter(({ box }) => box && !onSameLine(box, from) && (box.top - from.top) * step > 0);
  const nearest = beyond.at(step > 0 ? 0 : -1);
  const distance = ({ box }) => Math.abs(box.left + box.right - from.left - from.right);
  const line = beyond.filter(({ box }) => onSameLine(box, nearest.box));
  return line.sort((a, b) => distance(a) - distance(b))[0]?.word;
}
