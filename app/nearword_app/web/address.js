// The state of a page lives after the `#`: `#word?model=news&word=king`. A fragment reaches no
// server's log, and needs no route behind a proxy.

export function here() {
  const [, page, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { page, params: Object.fromEntries(new URLSearchParams(query)) };
}

/** Of another page, for the same model unless `params` names one. */
export function address(page, params = {}) {
  const all = Object.entries({ model: here().params.model, ...params });
  const query = new URLSearchParams(all.filter(([, value]) => value != null)).toString();
  return query ? `#${page}?${query}` : `#${page}`;
}

/** Of this page with some values changed. A null removes one. */
export function amended(changes) {
  const { page, params } = here();
  return address(page, { ...params, ...changes });
}

export function go(target, { replace = false } = {}) {
  history[replace || target === location.hash ? "replaceState" : "pushState"](null, "", target);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
