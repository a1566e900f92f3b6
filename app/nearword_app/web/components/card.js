// One answer on a page, with its loading and error states and export buttons. A card provides:
//
//   name                        part of its element's id and of its downloads' names
//   waiting                     what to say until the first answer
//   uses                        the values that it depends on; default: all
//   fieldOf                     the address's name for an API parameter, where they differ
//   answer(values, api, model)  {title, verdict, body, records, about, warnings, omitted}, or null
//
// `verdict` is the library's, and comes first. `warnings` are sentences and `omitted` are as in
// omissions.js. Both stand above the body, and follow the records in the download. `about` names
// what a download needs to stand alone, such as its unit, beyond the title, verdict and model.

import { client, send } from "../api.js";
import { fill, h, prose } from "../dom.js";
import { exportButtons } from "../exports/buttons.js";
import { verdict } from "./answers.js";
import { failure, inFormsWords } from "./failure.js";
import { loading, warning } from "./notices.js";
import { omissionNotice, omissionRecords } from "./omissions.js";

export function createCard({ name, uses, fieldOf, waiting, answer }, model, form) {
  // Not `name` itself: the browser would jump to an element called like the address.
  const element = h("section.card.answer", { id: `card-${name}`, tabindex: -1, hidden: true });
  const controlOf = (param) => form?.control(fieldOf?.[param] ?? param);
  let shown = null;
  let answers = new Map();

  /** Resolves to whether there is an answer. `after` is the same for the card that it follows. */
  function show(values, after = true) {
    markStale([]);
    const key = JSON.stringify(uses?.map((used) => values[used]) ?? values);
    if (shown?.key !== key) {
      shown?.controller.abort();
      const controller = new AbortController();
      shown = { key, controller, done: load(values, after, controller.signal) };
    }
    return shown.done;
  }

  async function load(values, after, signal) {
    element.ariaBusy = true;
    if (!element.hasChildNodes()) fill(element, loading(waiting));
    if (after === true) element.hidden = false;
    const asked = new Map();
    // What the card already shows is not fetched again, so finding a word does not remake its map.
    async function ask(request) {
      const id = JSON.stringify(request);
      asked.set(id, answers.get(id) ?? (await send(request, signal)));
      return asked.get(id);
    }
    try {
      const result = (await after) && (await answer(values, client(model.name, ask), model));
      if (signal.aborted) return superseded();
      answers = asked;
      if (result)
        present(
          result,
          [...asked.keys()].map((id) => JSON.parse(id)),
        );
      else clear();
      return Boolean(result);
    } catch (error) {
      if (signal.aborted) return superseded();
      shown = null;
      replace(failure(error, () => dispatchEvent(new HashChangeEvent("hashchange")), controlOf));
      return false;
    }
  }

  /** A card that waits for this one is told of the newest question, not of the abandoned one. */
  const superseded = () => shown?.done ?? false;

  /** Marks the answer as old if it depends on any of the `edited` values. */
  function markStale(edited, isLive) {
    const isStale = edited.some((name) => uses?.includes(name) ?? true);
    if (isStale) element.dataset.stale = isLive ? "typing" : "edited";
    else delete element.dataset.stale;
  }

  function present(result, requests) {
    const { title, body, records: rows = [], warnings = [], omitted = [] } = result;
    const heading = h("h2", {}, title);
    const about = Object.fromEntries(
      Object.entries({
        question: heading.textContent,
        model: model.name,
        ...result.about,
        interval: rows.some((row) => row.low != null) && "95%",
        verdict: result.verdict,
      }).filter(([, value]) => value),
    );
    const cautions = warnings.filter(Boolean).map((message) => inFormsWords(message, controlOf));
    const records = [
      // A row's own columns come first, and win.
      ...rows.map((row) => ({ ...row, ...about, ...row })),
      ...omitted.flatMap(omissionRecords),
      ...(rows.length ? cautions.map((message) => ({ warning: message })) : []),
    ];
    const content = h(
      "div.content",
      {},
      result.verdict && verdict(prose(result.verdict)),
      omitted.map(omissionNotice),
      cautions.map((message) => warning(prose(message))),
      body,
    );
    const charts = [...content.querySelectorAll("nearword-chart")];
    replace(
      h("header", {}, heading, exportButtons({ name, requests, records, charts, about })),
      content,
    );
    if (!element.previousElementSibling.matches(".answer")) {
      document.getElementById("spoken").textContent = heading.textContent;
    }
  }

  function replace(...content) {
    const hadFocus = element.contains(document.activeElement);
    fill(element, content);
    element.hidden = element.ariaBusy = false;
    if (hadFocus) element.focus({ preventScroll: true });
  }

  function clear() {
    shown?.controller.abort();
    shown = null;
    fill(element);
    markStale([]);
    element.ariaBusy = false;
    element.hidden = true;
  }

  return { element, show, markStale, clear };
}
