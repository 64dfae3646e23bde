// Choosing an entry for a name: the candidates with their digits, a search, and a new entry.

import { post } from "./api.js";
import { element, fill, keycap } from "./dom.js";
import { CANNOT_TELL, NIL, rememberEntries } from "./entries.js";
import { entryForm } from "./entry-form.js";
import { keyName } from "./key-name.js";

const DIGITS = 9;

/** Some words of a text, with the name among them. A cut takes what is left of its word too. */
export function quotation({ before, text, after }, length) {
  const plain = (string) => string.replace(/\s+/g, " ");
  const parts = [
    plain(before.length < length ? before : before.slice(-length).replace(/^\S{0,20}/, "…")),
    element("mark", {}, plain(text)),
    plain(after.length < length ? after : after.slice(0, length).replace(/\S{0,20}$/, "…")),
  ];
  return element("span", { class: "quoted", dir: "auto" }, parts);
}

/** A document's name and its shortest fields, among which its date and its writer usually are. */
export function provenance({ document, fields }) {
  const isCode = (name) => name.endsWith("_id") && fields[name.slice(0, -3)]; // the name says more
  const isAgain = (name) => name === "author" && fields.author === fields.sender;
  const given = Object.entries(fields).filter(
    ([name, value]) => value && !isCode(name) && !isAgain(name),
  );
  const shortest = given.sort((a, b) => a[1].length - b[1].length).slice(0, 4);
  return [...shortest.map((field) => field.join(": ")), document].join(" · ");
}

/**
 * Fill `parent` with the choice for one name.
 *   above      what is shown of the name
 *   asked      what the server needs to find its candidates
 *   query      what is searched for while nothing is typed; optional
 *   choose     takes a link
 *   blank      gives a new entry's kind and name, and `make` takes the entry; optional
 *   actions    further [key, wording, run]
 *   moreRows   gives further {name, note, run} for a query
 */
export function showPicker(parent, options) {
  const { above, asked, choose, blank, make, current, moreRows = () => [] } = options;
  const list = element("div", { class: "rows candidates" });
  const remark = element("p", { class: "faint", role: "status" });
  const search = element("input", {
    dir: "auto",
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": "Search the register",
    placeholder: "A digit chooses. To search, type letters, or # and an id",
    pointerdown: () => beginSearch(),
    input: () => {
      beginSearch();
      loading = load();
    },
  });
  const actions = [
    make && ["0", "Not in the register", () => choose(NIL)],
    make && ["?", "Cannot tell", () => choose(CANNOT_TELL)],
    make && ["+", "New entry", showForm],
    ...(options.actions ?? []),
  ].filter(Boolean);
  let [latest, isBusy] = [0, false];

  const complain = (failure) => {
    remark.className = "alarm";
    remark.textContent = failure.message || "The server does not answer.";
  };
  const guarded = (run) => async () => {
    if (isBusy) return;
    isBusy = true;
    try {
      await run();
    } catch (failure) {
      complain(failure);
    }
    isBusy = false;
  };

  async function load() {
    const [request, query] = [++latest, search.value || (options.query ?? "")];
    try {
      const { rows, more } = await post("candidates", { ...asked, query });
      if (request !== latest) return;
      rememberEntries(rows);
      const all = rows.map((row) => ({ ...row, run: () => choose(row.id) }));
      all.splice(DIGITS - Math.min(3, moreRows(query).length), 0, ...moreRows(query));
      fill(
        list,
        all.map((row, index) =>
          rowButton(row, index, row.id && row.id === current, guarded(row.run)),
        ),
      );
      const isRanked = rows.some((row) => "score" in row);
      const order = isRanked ? "The linker's best guesses first." : "By shared words, then A to Z.";
      remark.className = "faint";
      remark.textContent = !all.length
        ? "No entry has these words."
        : `${order}${more ? ` ${more.toLocaleString("en")} more: type to narrow them down.` : ""}`;
    } catch (failure) {
      if (request !== latest) return;
      list.replaceChildren();
      complain(failure);
    }
  }

  // Once a search has begun, all that is typed in its box is text, until Escape ends it.
  const isSearching = () => search.classList.contains("searching");
  const beginSearch = () => search.classList.add("searching");

  function endSearch() {
    search.classList.remove("searching");
    search.value = "";
    search.focus();
    loading = load();
  }

  /** A digit means a row that was seen, or the result of what was just typed. */
  async function chooseRow(index) {
    if (isSearching()) await loading;
    list.children[index]?.click();
  }

  function commandOf(event) {
    if (event.key === "Escape") return isSearching() && endSearch;
    if (event.target === search && isSearching()) {
      return event.key === "Enter" && search.value.trim() && (() => chooseRow(0));
    }
    // Keys count as printed: a name may begin with a letter of the French or Czech top row.
    const key = /^[\p{Nd}؟]$/u.test(event.key) ? keyName(event) : event.key;
    const action = actions.find(([own]) => own === key);
    return action ? guarded(action[2]) : /^[1-9]$/.test(key) && (() => chooseRow(key - 1));
  }

  function keydown(event) {
    // Ctrl+0 and Ctrl++ zoom. Ctrl with Alt is how Windows reports AltGr.
    if (event.isComposing || event.metaKey || (event.ctrlKey && !event.altKey)) return;
    const command = commandOf(event);
    if (command) {
      event.preventDefault();
      event.stopPropagation();
      if (!event.repeat) command();
    } else if (/^\S$/u.test(event.key)) search.focus();
  }

  function showForm() {
    const back = element(
      "button",
      { type: "button", class: "quiet", click: () => showPicker(parent, options) },
      "Back to the candidates",
    );
    fill(parent, above, entryForm(blank(), make, back));
    parent.querySelector("[name=name]").focus();
    parent.querySelector("[name=name]").select();
  }

  const buttons = actions.map(([key, wording, run]) =>
    element("button", { click: guarded(run) }, keycap(key), " ", wording),
  );
  const foot = element("div", { class: "choices" }, buttons);
  const hint = element("p", { class: "faint hint" }, [
    keycap("Enter"),
    " takes the first, ",
    keycap("↓"),
    " reaches the others, and ",
    keycap("Esc"),
    " ends the search.",
  ]);
  const parts = [above, search, hint, remark, list, foot];
  fill(parent, element("div", { class: "picker", tabindex: -1, keydown }, parts));
  search.focus();
  let loading = load();
}

function rowButton(
  { id, name, life, facts = [], variants = [], note, score },
  index,
  isCurrent,
  click,
) {
  const also = variants.length > 0 && `also ${variants.join("; ")}`;
  const details = [...facts, also, note].filter(Boolean).join(" · ");
  return element(
    "button",
    { click, "aria-current": Boolean(isCurrent), title: [id, details].filter(Boolean).join("\n") },
    index < DIGITS ? keycap(`${index + 1}`) : element("span"),
    element("span", {}, element("bdi", { class: "who" }, name), life && ` ${life}`),
    element("span", { class: "faint" }, score === undefined ? "" : `${Math.round(100 * score)}%`),
    details && element("span", { class: "details", dir: "auto" }, details),
  );
}
