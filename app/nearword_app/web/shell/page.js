// Builds a page from its description:
//
//   id, title, purpose
//   defaults             values that an address may leave out
//   forgets              values, as nulls, that a new question drops
//   lacking(model)       a notice to show instead, where the server cannot answer
//   prepare(model)       {example, presets}: opening values, and named groups of other values
//   fields(model, more)  the form; `more` is what `prepare` gave
//   cards                its answers; see components/card.js

import { address, amended, go } from "../address.js";
import { fill, h } from "../dom.js";
import { createCard } from "../components/card.js";
import { createForm } from "../components/form.js";
import { notice } from "../components/notices.js";
import { viewOf } from "./views.js";

export async function openPage(page, model) {
  const lack = await page.lacking?.(model);
  const opened = lack ? unavailable(lack) : await buildPage(page, model);
  return { ...opened, page, model, element: [heading(page, model), opened.element] };
}

const unavailable = (lack) => ({
  element: h("div.card", {}, lack),
  complete: (given) => given,
  show() {},
  close() {},
});

async function buildPage(page, model) {
  const prepared = (await page.prepare?.(model)) ?? {};
  const { example = {}, presets = {} } = prepared;
  const form =
    page.fields &&
    createForm(page.fields(model, prepared), (values, options) =>
      go(amended({ ...page.forgets, ...values }), options),
    );
  const cards = page.cards.map((card) => createCard(card, model));
  const chips = h("div.presets");
  const prompt = h("div.card", { hidden: true }, notice("Nothing to ask yet", "Fill in the form."));
  const close = () => cards.forEach((card) => card.clear());
  return {
    element: [
      form && h("div.card.question", {}, form.element, chips),
      prompt,
      cards.map((card) => card.element),
    ],
    complete: (given) => ({ ...page.defaults, ...(Object.keys(given).length ? given : example) }),
    show(values) {
      form?.set(values);
      showPresets(chips, presets, values, form);
      prompt.hidden = !form?.isIncomplete();
      if (!prompt.hidden) return close();
      const [first, ...rest] = cards;
      const answered = first.show(values);
      for (const card of rest) card.show(values, answered);
    },
    close,
  };
}

function heading(page, model) {
  const { name, pages } = viewOf(page);
  const tab = (other) =>
    h(
      "a",
      { href: address(other.id, { model: model.name }), "aria-current": other === page && "page" },
      other.title,
    );
  return h(
    "div.heading",
    {},
    h("div", {}, h("h1", {}, page.title), h("p.note", {}, page.purpose)),
    pages.length > 1 && h("nav.tabs", { "aria-label": name }, pages.map(tab)),
  );
}

/** The links are made once and then updated, so that the one in focus keeps it. */
function showPresets(element, presets, values, form) {
  const groups = Object.entries(presets).filter(([, choices]) => choices.length);
  if (!element.hasChildNodes()) {
    const link = ([name]) => h("a.chip", { dir: "auto" }, name);
    fill(
      element,
      groups.map(([label, choices]) => h("p", {}, h("span.note", {}, label), choices.map(link))),
    );
  }
  const links = element.querySelectorAll("a");
  groups
    .flatMap(([, choices]) => choices)
    .forEach(([, changes], at) => {
      const isCurrent = Object.entries(changes).every(
        ([name, value]) => value == null || value === values[name],
      );
      links[at].href = amended(changes);
      links[at].onclick = (event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        // What has been typed but not yet asked is kept, unless the preset replaces it.
        event.preventDefault();
        go(amended({ ...form.values(), ...changes }));
      };
      links[at].ariaCurrent = isCurrent ? "true" : null;
    });
}
