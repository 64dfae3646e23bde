// Drawing spans: a tint behind the words, and below them a rule with the label's name. Rules that
// would collide go into lower lanes, and the line makes room for them.

import { byId, element, fill } from "./dom.js";
import { lacksLink, linkName, linkWords } from "./entries.js";
import { colourOf } from "./labels.js";
import { dispute, missingMarks } from "./others.js";
import { boxesOf, onSameLine, showText } from "./surface.js";

const LANE_PIXELS = 17;
const layer = byId("marks");

/** The mark that each name under the text stands for. */
export const markOfTag = new WeakMap();

export function drawMarks(editor) {
  const missing = missingMarks(editor);
  const marks = [...editor.marks, ...missing].sort((a, b) => a.end - a.start - (b.end - b.start));
  const drawn = marks.map((mark) => drawMark(editor, mark, missing.includes(mark)));
  fill(
    layer,
    drawn.map(({ group }) => group),
  );
  showText(editor.text.string);
  for (const each of drawn) each.tagWidth = each.tag.offsetWidth;
  const gaps = gapsFor(assignLanes(drawn, editor.text), editor.text);
  if (gaps.length) showText(editor.text.string, gaps);
  for (const row of gaps.length
    ? assignLanes(drawn, editor.text)
    : drawn.flatMap((each) => each.rows)) {
    drawRow(row);
  }
  drawSelection(editor, editor.selection);
}

function drawMark(editor, mark, isMissing) {
  const who = dispute(editor, mark);
  const name = `${mark.label}${mark.suggested ? "?" : ""}${who ? ` · ${who}` : ""}`;
  const description = [`${editor.text.of(mark)}: ${name}`, linkWords(mark)]
    .filter(Boolean)
    .join(", ");
  const link = mark.link ? `→ ${linkName(mark.link)}${mark.linkIsSuggested ? "?" : ""}` : "→ …";
  const kind = mark.linkIsSuggested ? "guessed" : mark.link ? "given" : "lacking";
  const button = (attributes, text) => element("button", { tabindex: -1, ...attributes }, text);
  const tag = element(
    "span",
    { class: "tag" },
    button({ class: "name", dir: "auto", "aria-label": description }, name),
    (mark.link || lacksLink(mark)) &&
      button({ class: `link ${kind}`, "aria-hidden": true, title: linkWords(mark) }, link),
    !isMissing && button({ class: "remove", "aria-label": `Remove ${description}` }, "×"),
  );
  markOfTag.set(tag, mark);
  const group = element("div", { class: `mark ${colourOf(mark.label)}` }, tag);
  group.classList.toggle("suggested", mark.suggested);
  group.classList.toggle("missing", isMissing);
  group.classList.toggle("disputed", Boolean(who));
  group.classList.toggle("selected", mark === editor.selection);
  return { mark, group, tag };
}

/** A range's boxes by line, with those that touch made one. Mixed directions can leave several. */
function linesOf(range) {
  const lines = [];
  for (const box of boxesOf(range).sort((a, b) =>
    onSameLine(a, b) ? a.left - b.left : a.top - b.top,
  )) {
    const last = lines.at(-1)?.at(-1);
    if (!last || !onSameLine(last, box)) lines.push([box]);
    else if (box.left > last.right + 1) lines.at(-1).push(box);
    else last.right = Math.max(last.right, box.right);
  }
  return lines;
}

/** One row for each line of each mark, in the highest lane where its rule and name have room. */
function assignLanes(drawn, text) {
  const width = layer.clientWidth;
  const rows = [];
  for (const each of drawn) {
    each.rows = linesOf(each.mark).map((boxes, index) => {
      const row = { ...boxes[0], right: boxes.at(-1).right, boxes, group: each.group, lane: 0 };
      if (index === 0) {
        const wanted = text.direction === "rtl" ? row.right - each.tagWidth : row.left;
        row.tag = each.tag;
        row.tagLeft = Math.max(0, Math.min(wanted, width - each.tagWidth));
        row.left = Math.min(row.left, row.tagLeft);
        row.right = Math.max(row.right, row.tagLeft + each.tagWidth);
      }
      const near = rows.filter(
        (other) =>
          onSameLine(other, row) && other.left < row.right - 1 && row.left < other.right - 1,
      );
      while (near.some((other) => other.lane === row.lane)) row.lane++;
      rows.push(row);
      return row;
    });
  }
  return rows;
}

/** The room that lines with several lanes need, anchored after a token so as not to part letters. */
function gapsFor(rows, text) {
  const deep = rows.filter((row) => row.lane > 0).sort((a, b) => b.lane - a.lane);
  const deepest = deep.filter((row) => row === deep.find((other) => onSameLine(other, row)));
  const ends = deepest.length
    ? text.tokens.map((token) => ({ token, box: boxesOf(token).at(-1) }))
    : [];
  return deepest
    .map((row) => ({
      offset: ends.find(({ box }) => box && onSameLine(box, row))?.token.end,
      pixels: row.lane * LANE_PIXELS,
    }))
    .filter((gap) => gap.offset)
    .sort((a, b) => a.offset - b.offset);
}

function place(node, sizes) {
  for (const [name, pixels] of Object.entries(sizes)) node.style[name] = `${pixels}px`;
  return node;
}

function cover(kind, { left, right, top, bottom }) {
  return place(element("div", { class: kind }), {
    left,
    top,
    width: right - left,
    height: bottom - top,
  });
}

function drawRow({ boxes, group, lane, tag, tagLeft, bottom }) {
  const ruleTop = bottom + lane * LANE_PIXELS;
  for (const box of boxes) {
    group.append(cover("tint", box), cover("rule", { ...box, top: bottom, bottom: ruleTop + 2 }));
  }
  if (tag) place(tag, { left: tagLeft, top: ruleTop + 2 });
}

/** Outline the selection or, during a drag, what is about to be marked. */
export function drawSelection(editor, range) {
  for (const old of layer.querySelectorAll(".selection, .handle")) old.remove();
  if (!range) return;
  layer.append(
    ...linesOf(range)
      .flat()
      .map((box) => cover("selection", box)),
  );
  if (range !== editor.selectedMark) return;
  const boxes = boxesOf(range);
  if (!boxes.length) return;
  const sides = editor.text.direction === "rtl" ? ["right", "left"] : ["left", "right"];
  [boxes[0], boxes.at(-1)].forEach((box, index) => {
    const handle = element("div", { class: "handle", "data-edge": index ? "end" : "start" });
    layer.append(
      place(handle, { left: box[sides[index]], top: box.top, height: box.bottom - box.top }),
    );
  });
}
