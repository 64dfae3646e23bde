// Following the project as the server sees it: labels, queues, score and background work.

import { get } from "./api.js";
import { report, say } from "./notices.js";
import { drawProgress } from "./progress.js";
import { changed, labelNames, state } from "./state.js";

let latest = 0;

export async function refreshProject() {
  const request = ++latest;
  let project;
  try {
    project = await get("state");
  } catch (failure) {
    return report("state", failure);
  }
  report("state", null);
  if (request !== latest && state.project) return;
  const before = state.project;
  state.project = project;
  document.title = `${project.title} – annotate`;
  if (!labelNames().includes(state.activeLabel)) state.activeLabel = labelNames()[0];
  const differs = (key) => JSON.stringify(before?.[key]) !== JSON.stringify(project[key]);
  if (!differs("labels") && !differs("linking")) return drawProgress();
  if (before && differs("labels")) say("The labels have changed: check their keys", "pending");
  changed();
}
