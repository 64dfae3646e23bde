// What the parts of the page share.

export const state = {
  project: null, // the latest reply of api/state
  queue: "new",
  editor: null, // the passage on screen
  isWaiting: true, // there is none because passages are being drawn
  home: null, // while an earlier passage is on screen: {editor} of the one that was left
  activeLabel: null, // what a new span gets
  isBusy: false, // an answer or a passage is on its way, so edits must wait
};

const listeners = [];

export const onChange = (listener) => listeners.push(listener);

export const changed = () => listeners.forEach((listener) => listener());

export const labelNames = () => state.project.labels.map((label) => label.name);

export const isOneClass = () => state.project.task.exclusive && !state.project.task.spans;
