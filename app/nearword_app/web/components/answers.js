// The pieces that answers are made of.

import { address } from "../address.js";
import { h, word } from "../dom.js";

const MAX_UNSCROLLED = 20;

export const verdict = (...sentence) => h("p.verdict", {}, sentence);

export const columns = (...sides) =>
  h(
    "div.columns",
    {},
    sides.map((side) => h("div", {}, side)),
  );

export const wordLink = (text, params) =>
  h("a", { href: address("word", { word: text, ...params }) }, word(text));

/** A number beside a bar that is filled to `share`. */
export const meter = (share, text) =>
  h("span.meter", {}, h("span.bar", { "--share": Math.max(0, Math.min(1, share)) }), text);

/** Each figure is a label, a value and perhaps a remark. */
export function figures(...items) {
  const figure = ([label, value, remark]) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, value), remark && h("dd.note", {}, remark));
  return h("dl.figures", {}, items.filter(Boolean).map(figure));
}

/** A column is {title, cell(row), numeric, roomy}. A `roomy` one is left out on a phone. */
export function table(label, given, rows) {
  const shown = given.filter(Boolean);
  const classes = ({ numeric, roomy }) => `${numeric ? ".numeric" : ""}${roomy ? ".roomy" : ""}`;
  const head = shown.map((column) => h(`th${classes(column)}`, { scope: "col" }, column.title));
  const line = (row) =>
    h(
      "tr",
      {},
      shown.map((column) => h(`td${classes(column)}`, {}, column.cell(row))),
    );
  return h(
    rows.length > MAX_UNSCROLLED ? "div.scrolling.long" : "div.scrolling",
    { role: "group", tabindex: 0, "aria-label": label },
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows.map(line))),
  );
}

/** `text` with each of `spans`, {start, end} in code points and in order, passed to `mark`. */
export function marked(text, spans, mark) {
  const letters = [...text];
  let done = 0;
  const pieces = spans.flatMap((span) => {
    const before = letters.slice(done, span.start).join("");
    const own = letters.slice(Math.max(done, span.start), span.end).join("");
    done = Math.max(done, span.end);
    return [before, mark(own, span)];
  });
  return [...pieces, letters.slice(done).join("")];
}

/** Gives each of `items` the span of its `word`, which `text` holds as typed and in order. */
export function located(text, items) {
  let unit = 0;
  let point = 0;
  return items.flatMap((item) => {
    const found = text.indexOf(item.word, unit);
    if (found < 0) return [];
    const start = point + [...text.slice(unit, found)].length;
    [unit, point] = [found + item.word.length, start + [...item.word].length];
    return [{ ...item, start, end: point }];
  });
}
