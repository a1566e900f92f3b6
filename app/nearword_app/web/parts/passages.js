// Quotations from the corpus.

import { h } from "../dom.js";
import { count } from "../format.js";
import { marked } from "./answers.js";

/** Matches of `main` are marked in one way, and those of any other word in another. */
export function passages(found, main) {
  const mark = (text, match) => h(match.word === main ? "mark" : "mark.other", {}, text);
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
