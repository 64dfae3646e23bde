// The searchable list of everybody's answers.

import { get } from "./api.js";
import { openDialog } from "./dialog.js";
import { counted, element } from "./dom.js";

const WHEN = { dateStyle: "medium", timeStyle: "short" };

/** Resolves to the id of the passage chosen, if any. */
export function openHistory() {
  return openDialog("History", (close) => {
    const list = element("div", { class: "rows history" });
    const count = element("p", { class: "faint", role: "status" });
    const more = element(
      "button",
      { hidden: "", click: () => (loading = load(list.children.length)) },
      "Show more",
    );
    const search = element("input", {
      dir: "auto",
      autofocus: "",
      "aria-label": "Search the answered passages",
      placeholder: "Search; Enter opens the first",
      input: () => (loading = load(0)),
      keydown: async (event) => {
        if (event.key !== "Enter" || event.isComposing) return;
        event.preventDefault();
        await loading;
        list.firstChild?.click();
      },
    });
    let latest = 0;

    async function load(offset) {
      const request = ++latest;
      try {
        const { total, rows } = await get("history", { search: search.value, offset });
        if (request !== latest) return;
        if (!offset) list.replaceChildren();
        list.append(...rows.map((row) => rowButton(row, close)));
        count.textContent = counted(total, "passage");
        more.hidden = list.children.length >= total;
      } catch (failure) {
        count.textContent = failure.message || "The server does not answer.";
      }
    }

    let loading = load(0);
    return [search, count, list, more];
  });
}

function rowButton(row, close) {
  const facts = [
    row.document,
    row.by.join(", "),
    new Date(row.time).toLocaleString(undefined, WHEN),
  ];
  return element(
    "button",
    { click: () => close(row.id) },
    element("span", { class: "quoted", dir: "auto" }, row.opening),
    element(
      "span",
      {},
      row.skipped && element("span", { class: "badge" }, "skipped"),
      row.unsure && element("span", { class: "badge" }, "unsure"),
      element("bdi", {}, row.summary),
    ),
    element(
      "span",
      { class: "faint" },
      facts.flatMap((fact, index) => [index > 0 && " · ", element("bdi", {}, fact)]),
    ),
  );
}
