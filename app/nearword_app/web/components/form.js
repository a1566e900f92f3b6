// A page's form. It only changes the address; the answers follow from that.

import { h, newId } from "../dom.js";

const TYPING_PAUSE = 200;
const AS_TYPED = { dir: "auto", autocomplete: "off", autocapitalize: "none", spellcheck: "false" };

export function createForm(fields, submit) {
  const element = h("form", {}, fields);
  const values = () => Object.fromEntries(new FormData(element));
  let pause = null;
  let isTyping = false;

  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(values());
  });
  element.addEventListener("change", ({ target }) => {
    if (target.matches("select, [type=number]")) element.requestSubmit();
  });
  element.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) element.requestSubmit();
  });
  element.addEventListener("input", ({ target }) => {
    if (!target.matches("[data-live]")) return;
    clearTimeout(pause);
    pause = setTimeout(() => {
      // A spell of typing is one step for the Back button.
      if (element.isConnected) submit(values(), { replace: isTyping });
      isTyping = true;
    }, TYPING_PAUSE);
  });

  return {
    element,
    values,
    isIncomplete: () =>
      [...element.elements].some((field) => field.required && !field.value.trim()),
    set(given) {
      clearTimeout(pause);
      for (const field of element.querySelectorAll("[name]")) {
        const value = given[field.name] ?? "";
        if (field.value === value) continue;
        field.value = value;
        if (field.selectedIndex < 0) field.selectedIndex = 0;
        isTyping = false;
      }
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

export function areaField(name, label, { help, rows = 4, required = true, live = false } = {}) {
  const area = h("textarea", { name, rows, required, "data-live": live, ...AS_TYPED });
  return field(label, area, { help, kind: "area" });
}

export const submitButton = (text) => h("button.primary", {}, text);

export const row = (...fields) => h("div.row", {}, fields);
