// Linking a passage's names, one after the other.

import { post } from "./api.js";
import { choices, openDialog } from "./dialog.js";
import { counted, element, speak } from "./dom.js";
import { kindOf, lacksLink, linkName, rememberEntries } from "./entries.js";
import { provenance, quotation, showPicker } from "./picker.js";
import { refreshProject } from "./project.js";
import { changed, state } from "./state.js";
import { inReadingOrder } from "./text.js";

const CONTEXT_LENGTH = 160;
let asksAboutGaps = true;

export const namesIn = (editor) =>
  editor?.text && state.project.linking.is_on
    ? editor.marks.filter((mark) => kindOf(mark.label)).sort(inReadingOrder)
    : [];

export const unlinkedIn = (editor) => namesIn(editor).filter(lacksLink);

/** Begin with the selected name or the first without a link, and go on while any has none. */
export async function linkNames(editor) {
  const names = namesIn(editor);
  const selected = names.find((mark) => mark === editor.selectedMark);
  const first = selected ?? names.find(lacksLink) ?? names[0];
  const body = element("div", { class: "linking" });
  let close;
  const closed = openDialog("Link the name", (closing) => {
    close = closing;
    return body;
  });

  function show(mark) {
    editor.select(mark);
    changed();
    const step = (by) => () => {
      const all = namesIn(editor);
      show(all.at((all.indexOf(mark) + by) % all.length));
    };
    const choose = (link) => {
      const count = editor.link(mark, link);
      speak(`${linkName(link)}${count > 1 ? `, ${count} times` : ""}`);
      const left = unlinkedIn(editor);
      if (left.length) show(left.find((each) => each.start > mark.start) ?? left[0]);
      else close(true);
    };
    const make = async (entry) => {
      const { link, entries } = await post("decisions", { entry, passage: editor.passage.id });
      rememberEntries(entries);
      refreshProject();
      if (body.isConnected) choose(link);
    };
    showPicker(body, {
      above: heading(editor, mark),
      asked: {
        passage: editor.passage.id,
        queue: state.home ? "new" : state.queue,
        annotations: editor.marks.map((each) => editor.written(each, false)),
        place: editor.marks.indexOf(mark),
      },
      current: mark.link,
      choose,
      blank: () => ({ kind: kindOf(mark.label), name: editor.wordsOf(mark) }),
      make,
      actions:
        names.length > 1
          ? [
              ["<", "Previous", step(-1)],
              [">", "Next", step(1)],
            ]
          : [],
    });
  }

  show(first);
  // Afterwards P begins anew, and a digit too many relabels nothing.
  if (await closed) editor.selection = null;
  changed();
}

function heading(editor, mark) {
  const { before, text, after } = editor.passage;
  const around = {
    before: before + text.slice(0, mark.start),
    after: text.slice(mark.end) + after,
  };
  const quoted = quotation({ ...around, text: editor.text.of(mark) }, CONTEXT_LENGTH);
  const left = unlinkedIn(editor).length;
  const facts = [mark.label, provenance(editor.passage)];
  const status = mark.link
    ? `${mark.linkIsSuggested ? "Suggested" : "Now"}: ${linkName(mark.link)}`
    : `${counted(left, "name")} to link`;
  return element(
    "div",
    { class: "subject", role: "status" },
    quoted,
    element("p", { class: "faint", dir: "auto" }, [status, ...facts].join(" · ")),
  );
}

export const mustAskAboutGaps = (editor) =>
  asksAboutGaps && editor.passage.is_test && unlinkedIn(editor).length > 0;

/** Resolves to whether the passage may be saved with its unlinked names. */
export async function askAboutGaps(editor) {
  const left = unlinkedIn(editor).length;
  const reason =
    "This is a test passage. The linker and the connections are scored only once nearly all " +
    "names of the test passages are linked.";
  const wordings = {
    link: "Link them now",
    save: "Save, and leave them for the queue Links",
    always: "The same, and do not ask again in this tab",
  };
  const choice = await openDialog(`${counted(left, "name")} without a link`, (close) => [
    element("p", {}, reason),
    choices(wordings, close),
  ]);
  if (choice === "always") asksAboutGaps = false;
  if (choice === "link") {
    editor.selection = null;
    linkNames(editor);
  }
  return choice === "save" || choice === "always";
}
