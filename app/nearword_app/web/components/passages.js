// Quotations from the corpus. An ellipsis marks where a line was cut.

import { h } from "../dom.js";
import { marked } from "./answers.js";

const withCuts = (passage, text) => [
  passage.cut_before ? "…" : "",
  text,
  passage.cut_after ? "…" : "",
];

/** Of a pair, `a` and `b` each keep their own colour, and the company that they share has none. */
export function passages(found, { a, b } = {}) {
  const tag = ({ word }) => (!b || word === a ? "mark" : word === b ? "mark.other" : "mark.shared");
  const mark = (text, match) => h(tag(match), {}, text);
  // Numbered from 0, as in the library's warnings and the commands.
  const source = ({ document, metadata }) =>
    [`document ${document}`, ...Object.values(metadata)].filter(Boolean).join(" · ");
  const quote = (passage) =>
    h(
      "li",
      {},
      h("p", { dir: "auto" }, withCuts(passage, marked(passage.text, passage.matches, mark))),
      h("p.note", {}, source(passage)),
    );
  return h("ul.passages", {}, found.map(quote));
}

/** Rows for a download, each with the columns of `more`. */
export const passageRecords = (found, more) =>
  found.map((passage) => ({
    passage: withCuts(passage, passage.text).join(""),
    ...more,
    document: passage.document,
    ...Object.fromEntries(
      Object.entries(passage.metadata).map(([name, value]) => [`metadata.${name}`, value]),
    ),
  }));
