// Builds a page from its description:
//
//   id, title, purpose
//   titleFor(model)      a title to use instead, for some models
//   defaults             values that an address may leave out
//   forgets(was, now)    values, as nulls, that a change to the form drops
//   shares               values that a first visit takes from the view's other pages
//   ofModel              values that name something of one model's, which another model drops
//   lacking(model)       a notice to show instead, where the server cannot answer
//   prepare(model)       {example, presets}: opening values, and named groups of other values
//   fields(model, more)  the form; `more` is what `prepare` gave
//   cards                its answers; see components/card.js

import { amended, go, here } from "../address.js";
import { fill, h } from "../dom.js";
import { createCard } from "../components/card.js";
import { createForm } from "../components/form.js";
import { leadTo } from "../components/links.js";
import { notice } from "../components/notices.js";
import { keepDraft, remember, returnAddress } from "./memory.js";
import { viewOf } from "./views.js";

// In milliseconds.
const RECHECK_INTERVAL = 3000;

/** `reopen` is called if the model gains a part that the page lacked. */
export async function openPage(page, model, reopen) {
  const lack = await page.lacking?.(model);
  const opened = lack ? unavailable(page, model, lack, reopen) : await buildPage(page, model);
  return { ...opened, page, model, element: [heading(page, model), opened.element] };
}

function unavailable(page, model, lack, reopen) {
  const element = h("div.card", {}, lack);
  let timer = null;
  async function recheck() {
    const info = !document.hidden && (await model.api.get("v1/info").catch(() => null));
    if (info && info.version !== model.info.version && element.isConnected) reopen();
  }
  return {
    element,
    complete: (given) => given,
    show: () => void (timer ??= setInterval(recheck, RECHECK_INTERVAL)),
    close: () => clearInterval(timer),
  };
}

async function buildPage(page, model) {
  const prepared = (await page.prepare?.(model)) ?? {};
  const { example = {}, presets = {} } = prepared;
  let answered = null;
  let question = null;

  /** What the address would hold if the form were sent now. */
  function typed() {
    const [{ model: _, ...was }, now] = [here().params, form.values()];
    return { ...was, ...now, ...page.forgets?.(was, now) };
  }

  /** Asks what has been typed, with any `changes`. */
  function ask(changes, options) {
    keepDraft(page, {});
    go(amended({ ...typed(), ...changes }), options);
  }

  const form =
    page.fields &&
    createForm(page.fields(model, prepared), {
      submit: (options) => ask({}, options),
      answered: () => answered,
      onEdit(draft, isLive) {
        // A live box is as good as asked.
        remember(page, model.name, isLive ? typed() : question);
        keepDraft(page, draft);
        for (const card of cards) card.markStale(Object.keys(draft), isLive);
      },
    });
  const cards = page.cards.map((card) => createCard(card, model, form));
  const chips = h("div.presets");
  const prompt = h("div.card", { hidden: true }, notice("Nothing to ask yet", "Fill in the form."));
  const close = () => cards.forEach((card) => card.clear());
  return {
    element: [
      form && h("div.card.question", {}, form.element, chips),
      prompt,
      cards.map((card) => card.element),
    ],
    complete(given) {
      const isBare = Object.keys(given).every((name) => page.shares?.includes(name));
      const choices = Object.entries(example).filter(([name]) => page.ofModel?.includes(name));
      return { ...page.defaults, ...(isBare ? example : Object.fromEntries(choices)), ...given };
    },
    show(values, draft) {
      question = values;
      form?.set(values);
      showPresets(chips, presets, values, ask);
      prompt.hidden = !form?.isIncomplete();
      if (prompt.hidden) {
        const [first, ...rest] = cards;
        answered = first.show(values);
        for (const card of rest) card.show(values, answered);
      } else close();
      form?.restore(draft);
    },
    close,
  };
}

function heading(page, model) {
  const titleOf = (one) => one.titleFor?.(model) ?? one.title;
  const { name, pages } = viewOf(page);
  const tab = (other) =>
    leadTo(h("a", { "aria-current": other === page && "page" }, titleOf(other)), () =>
      returnAddress(other, page),
    );
  return h(
    "div.heading",
    {},
    h("div", {}, h("h1", {}, titleOf(page)), h("p.note", {}, page.purpose)),
    pages.length > 1 && h("nav.tabs", { "aria-label": name }, pages.map(tab)),
  );
}

/** The links are made once and then updated, so that the one in focus keeps it. */
function showPresets(element, presets, values, ask) {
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
        ask(changes);
      };
      links[at].ariaCurrent = isCurrent ? "true" : null;
    });
}
