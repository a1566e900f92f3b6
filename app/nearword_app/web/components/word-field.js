// A box for one word, which completes it from the model's vocabulary.

import { client, send } from "../api.js";
import { fill, h, newId, word } from "../dom.js";
import { count } from "../format.js";
import { field, input } from "./form.js";

const OFFERED = 8;

export function wordField(name, label, model, { required = true, help } = {}) {
  const list = h("ul.completions", { id: newId(), role: "listbox", "aria-label": "Completions" });
  const box = input(name, {
    required,
    role: "combobox",
    "aria-autocomplete": "list",
    "aria-controls": list.id,
  });
  let offered = [];
  let active = -1;
  let controller = null;

  function offer(words) {
    controller?.abort();
    offered = words;
    fill(list, words.map(option));
    list.hidden = !words.length;
    box.ariaExpanded = !list.hidden;
    activate(-1);
  }

  function option(entry) {
    // Without this the box would lose focus, and the list close, before the click.
    const onmousedown = (event) => event.preventDefault();
    const seen = entry.count != null && h("span.note", {}, count(entry.count));
    const attributes = { id: newId(), role: "option", onmousedown, onclick: () => choose(entry) };
    return h("li", attributes, word(entry.word), seen);
  }

  function activate(at) {
    active = at;
    [...list.children].forEach((item, place) => (item.ariaSelected = place === at));
    if (at < 0) box.removeAttribute("aria-activedescendant");
    else box.setAttribute("aria-activedescendant", list.children[at].id);
  }

  function choose(entry) {
    if (entry) box.value = entry.word;
    offer([]);
    box.form.requestSubmit();
  }

  async function complete() {
    controller?.abort();
    activate(-1);
    if (!box.value.trim()) return offer([]);
    const { signal } = (controller = new AbortController());
    const api = client(model.name, (request) => send(request, signal));
    // Completion is a convenience. If the server is in trouble, the question itself will say so.
    const found = await api.get("v1/words", { prefix: box.value, k: OFFERED }).catch(() => null);
    if (!signal.aborted) offer(found?.words ?? []);
  }

  box.addEventListener("input", complete);
  box.addEventListener("blur", () => offer([]));
  box.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || ["Enter", "Escape"].includes(event.key))) return;
    event.preventDefault();
    if (event.key === "Enter") choose(offered[active]);
    else if (event.key === "Escape") offer([]);
    else if (!offered.length) complete();
    else if (step > 0) activate((active + 1) % offered.length);
    else activate((active > 0 ? active : offered.length) - 1);
  });
  offer([]);
  return field(label, box, { help }, list);
}
