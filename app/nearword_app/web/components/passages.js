// Quotations from the corpus.

import { h } from "../dom.js";
import { count } from "../format.js";
import { marked } from "./answers.js";

/** Words `a` and `b` each keep their own colour, and the company that they share has none. */
export function passages(found, { a, b }) {
  const tag = ({ word }) => (word === a ? "mark" : word === b ? "mark.other" : "mark.shared");
  const mark = (text, match) => h(tag(match), {}, text);
  const source = ({ document, metadata }) =>
    [`document ${count(document + 1)}`, ...Object.values(metadata)].filter(Boolean).join(" · ");
  const quote = (passage) =>
    h(
      "li",
      {},
      h("p", { dir: "auto" }, marked(passage.text, passage.matches, mark)),
      h("p.note", {}, source(passage)),
    );
  return h("ul.passages", {}, found.map(quote));
}
