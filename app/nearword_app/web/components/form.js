// A page's form. It only changes the address; the answers follow from that.

import { h, newId } from "../dom.js";
import { readWords, writeWords } from "../wordlists.js";

// In milliseconds. Browsers refuse to change the address much more often.
const LIVE_INTERVAL = 300;
const AS_TYPED = { dir: "auto", autocomplete: "off", autocapitalize: "none", spellcheck: "false" };

/** `onEdit` gets the draft at every key. `answered()` resolves once the last question is answered. */
export function createForm(fields, { submit, onEdit, answered }) {
  const element = h("form", {}, fields);
  const controls = [...element.querySelectorAll("[name]")];
  let asked = {};
  let isWaiting = false;
  let isTyping = false;

  function values() {
    const data = new FormData(element);
    const valueOf = ({ name, type }) =>
      type === "checkbox" ? writeWords(data.getAll(name)) : data.get(name);
    return Object.fromEntries(controls.map((control) => [control.name, valueOf(control)]));
  }

  /** The values that have changed since the last question. */
  const edited = () => Object.entries(values()).filter(([name, value]) => value !== asked[name]);

  function write(control, value) {
    if (control.type === "checkbox") {
      control.checked = readWords(value).includes(control.value);
    } else if (control.value !== value) {
      control.value = value;
      if (control.selectedIndex < 0) control.selectedIndex = 0;
      isTyping &&= !control.matches("[data-live]");
    }
  }

  function noteEdit(isLive) {
    onEdit(Object.fromEntries(edited()), isLive);
    if (isLive && !isWaiting) askSoon();
  }

  /** Waits for the last answer, or steady typing would cancel every request of a slow model. */
  async function askSoon() {
    isWaiting = true;
    await Promise.all([answered(), new Promise((done) => setTimeout(done, LIVE_INTERVAL))]);
    isWaiting = false;
    if (!element.isConnected || !edited().length) return;
    // A spell of typing is one step for the Back button.
    submit({ replace: isTyping });
    isTyping = true;
  }

  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  element.addEventListener("change", ({ target }) => {
    if (target.matches("select, [type=number], [type=checkbox]")) element.requestSubmit();
  });
  element.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) element.requestSubmit();
  });
  element.addEventListener("input", ({ target }) => noteEdit(target.matches("[data-live]")));

  return {
    element,
    values,
    control: (name) => controls.find((control) => control.name === name),
    isIncomplete: () => controls.some((control) => control.required && !control.value.trim()),
    set(given) {
      for (const control of controls) write(control, given[control.name] ?? "");
      asked = values();
    },
    /** Puts back what was typed, without asking it, except in a live box. */
    restore(draft) {
      const typedIn = controls.filter(({ name }) => name in draft);
      for (const control of typedIn) write(control, draft[control.name]);
      if (!edited().length) return;
      const isLive = typedIn.some((control) => control.matches("[data-live]"));
      isTyping ||= isLive;
      noteEdit(isLive);
    },
  };
}

/** `control` under its label, with an optional line of help and anything that hangs from it. */
export function field(label, control, { help, kind = "text" } = {}, ...rest) {
  control.id = newId();
  const note = help && h("p.note", { id: newId() }, help);
  if (note) control.setAttribute("aria-describedby", note.id);
  return h(`div.field.${kind}`, {}, h("label", { for: control.id }, label), control, note, rest);
}

export const input = (name, attributes) => h("input", { name, ...AS_TYPED, ...attributes });

export const numberField = (name, label, min, max) =>
  field(label, h("input", { name, type: "number", min, max, required: true }), { kind: "number" });

/** `choices` are pairs of a value and its name. */
export function choiceField(name, label, choices) {
  const options = choices.map(([value, text]) => h("option", { value }, text));
  return field(label, h("select", { name }, options), { kind: "choice" });
}

/** A choice among a model's parts of one kind, if it has several. */
export const partField = (name, label, names) =>
  names.length > 1 &&
  choiceField(
    name,
    label,
    names.map((one) => [one, one]),
  );

/** A box to tick for each of `choices`. The value is a list of those that are ticked. */
export function checksField(name, label, choices) {
  const box = (value) => h("label.check", {}, h("input", { type: "checkbox", name, value }), value);
  return h("fieldset", {}, h("legend", {}, label), choices.map(box));
}

export function areaField(name, label, { help, rows = 4, required = true, live = false } = {}) {
  const area = h("textarea", { name, rows, required, "data-live": live, ...AS_TYPED });
  return field(label, area, { help, kind: "area" });
}

export const submitButton = (text) => h("button.primary", {}, text);

export const row = (...fields) => h("div.row", {}, fields);
