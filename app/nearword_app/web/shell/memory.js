// What the user last typed on each page, asked or not, so that leaving a page loses nothing.

import { address, here } from "../address.js";

const typed = new Map();

export function remember(page, model, values) {
  typed.set(page, { model, values });
}

/** The user's own values on `page`, less those that only suit another model. Null if none. */
export function recall(page, model = here().params.model) {
  if (!typed.has(page)) return null;
  const { model: askedOf, values } = typed.get(page);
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
