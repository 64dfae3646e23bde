// The pool's most frequent uncertain names, the entries made here, and the decisions to undo.

import { get, post } from "./api.js";
import { openDialog } from "./dialog.js";
import { counted, element, fill, keycap } from "./dom.js";
import { NIL, kindOf, rememberEntries } from "./entries.js";
import { entryForm } from "./entry-form.js";
import { fold } from "./find.js";
import { keyName } from "./key-name.js";
import { showName } from "./name.js";
import { showPicker } from "./picker.js";
import { refreshProject } from "./project.js";
import { changed, labelNames } from "./state.js";

const [WAITING_MS, MOST_LISTED] = [700, 15];

export async function openNames() {
  const body = element("div", { class: "linking names", keydown: undoByKey });
  const news = element("p", { role: "status", class: "news" });
  const closed = openDialog("Names", () => [body, news]);
  let [all, haveIdsChanged, hasDecided] = [null, false, false];

  /** Fetch the lists again, and show the name that has this number or the next one. */
  async function go(number = null, query = undefined) {
    try {
      all = await get("names", query);
    } catch (failure) {
      return void (news.textContent = failure.message || "The server does not answer.");
    }
    if (!body.isConnected) return;
    haveIdsChanged ||= all.changes.length > 0;
    if (all.waiting) {
      fill(body, element("p", { role: "status" }, "Looking through the pool for names…"));
      return void setTimeout(go, WAITING_MS);
    }
    const name = number !== null && all.names.find((each) => each.number >= number);
    if (name) showName(body, name, all.names, { decide, go });
    else showLists();
  }

  async function decide(choice, number = null) {
    rememberEntries((await post("decisions", choice)).entries);
    hasDecided = true;
    await go(number);
    fill(news, "Saved: ", element("bdi", {}, all.decisions[0].summary));
  }

  async function undo({ id, summary }) {
    try {
      await post(`undo/${id}`, {});
      hasDecided = true;
      fill(news, "Undone: ", element("bdi", {}, summary));
    } catch (failure) {
      news.textContent = `Not undone. ${failure.message || "The server does not answer."}`;
    }
    await go();
  }

  const undoLast = () => all.decisions[0] && undo(all.decisions[0]);

  function undoByKey(event) {
    const isTyping = event.target.matches("input:not([type=checkbox])") && event.target.value;
    if (keyName(event) !== "Ctrl+Z" || isTyping || event.repeat) return;
    event.preventDefault();
    undoLast();
  }

  function showEntry(entry) {
    const merge = () =>
      showPicker(body, {
        above: element(
          "p",
          {},
          "Which entry takes the place of ",
          element("bdi", {}, entry.name),
          "?",
        ),
        asked: { name: entry.name, label: labelNames().find((x) => kindOf(x) === entry.kind) },
        choose: (same_as) => decide({ entry: { ...entry, same_as } }),
        actions: [["<", "Back", showLists]],
      });
    const button = (click, wording) =>
      element("button", { type: "button", class: "quiet", click }, wording);
    const more = [button(merge, "Merge it into another"), button(showLists, "Back")];
    fill(
      body,
      entryForm(entry, (changes) => decide({ entry: changes }), ...more),
    );
    body.querySelector("input").focus();
  }

  function showChange({ changed, sentence }) {
    const [name] = changed.linked_as.split(" · ");
    const label = labelNames().find((x) => kindOf(x) === "person") ?? labelNames().find(kindOf);
    showPicker(body, {
      above: element("p", { dir: "auto" }, `${sentence} Which entry do its links go to?`),
      asked: { name, label },
      query: name,
      choose: (link) => decide({ changed: [changed], link }),
      actions: [
        ["0", "Not in the register", () => decide({ changed: [changed], link: NIL })],
        ["<", "Back", showLists],
      ],
    });
  }

  function showLists() {
    const lists = element("div", { class: "rows" });
    const row = (click, text, remark, kind) =>
      element(
        "button",
        { click, class: kind },
        element("bdi", {}, text),
        element("span", { class: "faint" }, remark),
      );
    const section = (title, rows) => (rows.length ? [element("h3", {}, title), ...rows] : []);
    const draw = () => {
      const fits = (text) => fold(text).includes(fold(search.value));
      const names = all.names.filter(({ mentions }) => mentions.some(([, text]) => fits(text)));
      const following = all.changes.filter((x) => x.can_follow).map((x) => x.changed);
      const follow = () =>
        decide({ changed: following }).catch((failure) => (news.textContent = failure.message));
      const changes = all.changes
        .filter(({ sentence }) => fits(sentence))
        .slice(0, MOST_LISTED)
        .map((each) => row(() => showChange(each), each.sentence, counted(each.links, "link")));
      if (following.length && !search.value) {
        const count = counted(following.length, "id");
        changes.unshift(row(follow, "Let the links follow their entries to the new ids", count));
      }
      fill(
        lists,
        section("Changed in the register since they were linked", changes),
        section(
          names.length > MOST_LISTED
            ? `The ${MOST_LISTED} most frequent of ${names.length} uncertain names`
            : "Uncertain names",
          names
            .slice(0, MOST_LISTED)
            .map((name) => row(() => go(name.number), name.name, about(name))),
        ),
        section(
          "Entries made on the page",
          all.entries
            .filter(({ name }) => fits(name))
            .map((entry) =>
              row(() => showEntry(entry), entry.name, `${entry.kind} · change or merge`),
            ),
        ),
        section(
          "Your latest decisions",
          all.decisions
            .filter(({ summary }) => fits(summary))
            .map((each) => row(() => undo(each), each.summary, "undo", "undo")),
        ),
      );
    };
    const search = element("input", {
      dir: "auto",
      "aria-label": "Find a name, an entry or a decision",
      placeholder: "Find a name, an entry or a decision; Enter opens the first",
      input: draw,
      keydown: (event) => {
        if (event.key !== "Enter" || event.isComposing) return;
        event.preventDefault();
        lists.querySelector("button:not(.undo)")?.click();
      },
    });
    draw();
    const basis = all.is_of_whole_pool
      ? "From the names that annotate found. Test units are left out."
      : "From the answers and suggestions so far; for the whole pool, run: fairtrain run annotate";
    const remark = all.problem || `${all.names.length ? "" : "No name is open. "}${basis}`;
    const undoing = all.decisions.length > 0 && [
      " ",
      keycap("Ctrl+Z"),
      " undoes your last decision.",
    ];
    fill(
      body,
      element("p", { class: all.problem ? "alarm" : "faint" }, remark, undoing),
      search,
      lists,
    );
    search.focus();
  }

  go(null, { anew: 1 });
  await closed;
  // The passage on screen still has the old ids.
  if (haveIdsChanged && hasDecided) return location.reload();
  await refreshProject();
  changed();
}

function about({ is_proposed, uncertain, mentions, number }) {
  if (number < 0) return `${mentions[0][0]} · colleagues have linked it differently`;
  const spellings = mentions.length > 1 && counted(mentions.length, "spelling");
  const count = counted(uncertain, is_proposed ? "mention" : "uncertain mention");
  return [mentions[0][0], is_proposed && "proposed entry", spellings, count]
    .filter(Boolean)
    .join(" · ");
}
