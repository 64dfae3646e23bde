// The queues, the score, the advice and the background work.

import { byId, counted, element, fillIfChanged } from "./dom.js";
import { state } from "./state.js";

export const shownQueues = () =>
  state.project.queues.filter(
    ({ name, count }, index) => !index || count > 0 || name === state.queue,
  );

export function drawProgress() {
  const { title, annotator, done, score, advice, activity, problem } = state.project;
  const texts = {
    title,
    advice,
    activity,
    done: `${counted(done.passages, "passage")} and ${counted(done.words, "word")} done, ${done.own.toLocaleString("en")} by you (${annotator})`,
  };
  for (const [id, text] of Object.entries(texts)) fillIfChanged(byId(id), text, () => text);
  fillIfChanged(byId("queues"), [shownQueues(), state.queue], () => shownQueues().map(queueButton));
  fillIfChanged(byId("score"), score, () =>
    score ? scoreBar(score) : element("p", { class: "faint" }, "No score yet"),
  );
  fillIfChanged(byId("problem"), problem, () =>
    problem
      ? [element("strong", {}, "The background work has stopped"), element("p", {}, problem)]
      : [],
  );
}

function queueButton({ name, title, help, count }) {
  return element(
    "button",
    { class: "quiet", "data-queue": name, title: help, "aria-current": name === state.queue },
    title,
    count > 0 && element("span", { class: "count" }, count.toLocaleString("en")),
  );
}

function scoreBar({ name, value, low, high, test_passages, training_words }) {
  const hasInterval = low !== null && high !== null;
  const percent = (share) => `${100 * Math.min(Math.max(share, 0), 1)}%`;
  const [band, point] = ["band", "point"].map((kind) => element("span", { class: kind }));
  if (hasInterval) Object.assign(band.style, { left: percent(low), right: percent(1 - high) });
  point.style.left = percent(value);
  const interval = hasInterval
    ? `likely ${low.toFixed(2)} to ${high.toFixed(2)}`
    : "no interval yet";
  const basis = `Tested on ${counted(test_passages, "passage")}, trained on ${counted(training_words, "word")}`;
  return [
    element(
      "p",
      {},
      `${name} `,
      element("strong", {}, value.toFixed(2)),
      " ",
      element("span", { class: "faint" }, interval),
    ),
    element("div", { class: "bar", "aria-hidden": true }, hasInterval && band, point),
    element("p", { class: "faint" }, basis),
  ];
}
