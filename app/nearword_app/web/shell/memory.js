// What the user asked on each page, and typed without asking. Both last until the tab closes.

import { address, here } from "../address.js";

const STORED = `nearword-typed:${location.pathname}`;
const MAX_DRAFTS = 100;

// `asked` has each page's last question with its draft. `drafts` has those of history's entries.
const { asked = {}, drafts = {} } = JSON.parse(sessionStorage.getItem(STORED)) ?? {};

function store() {
  for (const old of Object.keys(drafts).slice(0, -MAX_DRAFTS)) delete drafts[old];
  try {
    sessionStorage.setItem(STORED, JSON.stringify({ asked, drafts }));
  } catch {
    // Text beyond the browser's quota still lasts until a reload.
    sessionStorage.removeItem(STORED);
  }
}

export function remember(page, model, values) {
  asked[page.id] = { ...asked[page.id], model, values };
  store();
}

/** `draft` has the text of each box that differs from the question last remembered. */
export function keepDraft(page, draft) {
  drafts[history.state.entry] = draft;
  if (asked[page.id]) asked[page.id].draft = draft;
  store();
}

/**
 * The draft of this entry in the history. A new entry takes over the page's last one, in the boxes
 * where `values` ask what was asked then.
 */
export function draftFor(page, values) {
  const last = asked[page.id];
  const isSame = ([name]) => (values[name] ?? "") === (last.values[name] ?? "");
  const inherited = Object.entries(last?.draft ?? {}).filter(isSame);
  return drafts[history.state.entry] ?? Object.fromEntries(inherited);
}

/** The user's own question on `page`, less what only suits another model. Null if none. */
export function recall(page, model = here().params.model) {
  if (!asked[page.id]) return null;
  const { model: askedOf, values } = asked[page.id];
  const unsuited = askedOf === model ? [] : (page.ofModel ?? []);
  return Object.fromEntries(Object.entries(values).filter(([name]) => !unsuited.includes(name)));
}

/** Of `page` as it was left. On a first visit, it has the values that it shares with `from`. */
export function returnAddress(page, from) {
  const shared = Object.entries(recall(from) ?? {}).filter(
    ([name]) => page.shares?.includes(name) && from.shares?.includes(name),
  );
  return address(page.id, recall(page) ?? Object.fromEntries(shared));
}
