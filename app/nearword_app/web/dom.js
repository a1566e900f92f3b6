// The only way that the explorer makes elements. A string is always a text node, never markup.

/** `h("a.chip", {href, onclick}, "text", child)`. Null and false are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** A word of the corpus, which may run right to left without reordering its sentence. */
export const word = (text) => h("bdi.word", {}, text);

export const joined = (items, separator = ", ") =>
  items.flatMap((item, at) => (at ? [separator, item] : [item]));

/** A command that wraps between its words, and not at a flag's hyphens. */
export const commandLine = (command) =>
  joined(
    command.split(" ").map((piece) => h("span.unbroken", {}, piece)),
    " ",
  );

/** A message whose `commands` and --flags are set as code. */
export const prose = (message) =>
  message
    .split(/(`[^`]+`|\B--[a-z][a-z-]*)/)
    .map((piece, at) => (at % 2 ? h("code", {}, commandLine(piece.replaceAll("`", ""))) : piece));

let ids = 0;
export const newId = () => `id-${++ids}`;
