// The register's entries, as far as the page has heard of them, and the words for a link.

import { state } from "./state.js";

export const [NIL, CANNOT_TELL] = ["NIL", "?"];
const known = new Map();

export function rememberEntries(entries = []) {
  for (const entry of Object.values(entries)) known.set(entry.id, entry);
}

export const entryOf = (link) => known.get(link);

export const kindOf = (label) =>
  Object.hasOwn(state.project.linking.kinds, label) ? state.project.linking.kinds[label] : null;

export const lacksLink = ({ label, link }) =>
  !link && state.project.linking.expected.includes(label);

/** An entry's name with its years, which tell most namesakes apart. */
export function linkName(link) {
  if (link === NIL) return "not in the register";
  if (link === CANNOT_TELL) return "cannot tell";
  const { name = link, life } = entryOf(link) ?? {};
  return life ? `${name} ${life}` : name;
}

/** A mark's link in words, or "" if it neither has nor needs one. */
export function linkWords(mark) {
  if (!mark.link) return lacksLink(mark) ? "no link" : "";
  return `${mark.linkIsSuggested ? "suggested link" : "linked"}: ${linkName(mark.link)}`;
}
