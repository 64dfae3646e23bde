// Deciding on one name of the pool, by a few of its excerpts.

import { counted, element, keycap } from "./dom.js";
import { kindOf } from "./entries.js";
import { fold } from "./find.js";
import { provenance, quotation, showPicker } from "./picker.js";

const [MOST_PROPOSED, CONTEXT_LENGTH] = [3, 90];
const sameSpelling = (a, b) => a[0] === b[0] && a[1] === b[1];

/** `joined` are the proposed entries that are to be merged with it. */
export function showName(parent, name, names, { decide, go }, joined = []) {
  const group = [name, ...joined];
  const { label } = name.excerpts[0];
  const box = (attributes) => element("input", { type: "checkbox", ...attributes });
  const rows = group
    .flatMap((each) => each.excerpts)
    .map((excerpt) => ({ excerpt, tick: box({ checked: "" }) }));
  const always = box({ "aria-keyshortcuts": "=" });
  const counts = group.flatMap((each) => each.mentions);
  const extent = element("span", { dir: "auto" });

  const ticked = () => rows.filter(({ tick }) => tick.checked).map(({ excerpt }) => excerpt);
  // Words of which one excerpt names somebody else do not always name this entry.
  const unanimous = () =>
    counts.filter((spelling) => {
      const own = rows.filter(({ excerpt }) => sameSpelling(excerpt.spelling, spelling));
      return own.length && own.every(({ tick }) => tick.checked);
    });
  const drawExtent = () => {
    const listed = unanimous().map(([, text, count]) =>
      count ? `“${text}” (${counted(count, "mention")})` : `“${text}”`,
    );
    always.disabled = !listed.length;
    always.checked &&= !always.disabled;
    extent.textContent = listed.length
      ? `Always: every ${listed.join(", ")}, also in texts that nobody has read`
      : "Always: not for words that name several";
  };
  const send = (choice) => {
    const spellings = always.checked ? unanimous().map((each) => each.slice(0, 2)) : [];
    return decide({ ...choice, excerpts: ticked(), always: spellings }, name.number);
  };

  const excerptRow = ({ excerpt, tick }) => {
    const source = element("span", { class: "details", dir: "auto" }, provenance(excerpt));
    const said = excerpt.said && element("div", { class: "said", dir: "auto" }, excerpt.said);
    return element(
      "label",
      {},
      tick,
      element("span", {}, quotation(excerpt, CONTEXT_LENGTH), source, said),
    );
  };
  const above = element(
    "div",
    { class: "subject", change: drawExtent },
    element(
      "h3",
      { role: "status" },
      element("bdi", {}, group.map((each) => each.name).join(" + ")),
      element(
        "span",
        { class: "faint" },
        " Untick the excerpts that name another. The linker learns from the rest.",
      ),
    ),
    element("div", { class: "excerpts" }, rows.map(excerptRow)),
    element("label", { class: "always" }, always, keycap("="), extent),
  );
  drawExtent();

  const proposed = (query) => {
    const words = fold(query || name.name).match(/[\p{L}\p{N}]{2,}/gu) ?? [];
    const shared = (other) => words.filter((word) => fold(other.name).includes(word)).length;
    const isLike = (other) => shared(other) >= (query ? words.length : words.length / 2);
    return names
      .filter(
        (other) => other.is_proposed && !group.includes(other) && shared(other) && isLike(other),
      )
      .filter((other) => kindOf(other.excerpts[0].label) === kindOf(label))
      .sort((a, b) => shared(b) - shared(a))
      .slice(0, MOST_PROPOSED)
      .map((other) => ({
        name: `Merge with ${other.name}`,
        note: `A proposed entry with ${counted(other.uncertain, "mention")}. Its excerpts are added above.`,
        run: () => showName(parent, name, names, { decide, go }, [...joined, other]),
      }));
  };
  const fullest = () =>
    ticked()
      .map(({ spelling }) => spelling[1])
      .sort((a, b) => b.length - a.length)[0];
  showPicker(parent, {
    above,
    asked: { name: name.name, label, place: name.number },
    choose: (link) => send({ link }),
    blank: () => ({ kind: kindOf(label), name: fullest() ?? name.name }),
    make: (entry) => send({ entry }),
    moreRows: proposed,
    actions: [
      ["=", "Always", () => always.click()],
      ["<", "The list", () => go()],
      [">", "Next name", () => go(name.number + 1)],
    ],
  });
}
