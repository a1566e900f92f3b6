// What an answer left out, on the page and in its download. An omission is:
//
//   reason  why, as the start of a sentence
//   items   the words or pairs; with none, nothing is shown
//   list    the list that they came from, where there are several
//   of      how many items that list had, to warn when it lost much

import { h, joined, word } from "../dom.js";
import { isPhrase } from "../expressions.js";
import { count } from "../format.js";
import { phraseChip } from "./links.js";

const MAX_UNFOLDED = 40;
const MAX_OFFERED = 3;
// As in the library's WEAT.
const MUCH = 1 / 4;

export const unknownWords = (items, more) => ({ reason: "Not in the vocabulary", items, ...more });

export const isFirstSpelling = (scored) => scored.same_as == null;

/** Those of an answer's words that are other spellings of an earlier one. */
export function repeatedWords(scored) {
  const repeats = scored.filter((one) => !isFirstSpelling(one));
  return {
    reason: "Counted once",
    items: repeats.map((one) => one.word),
    details: repeats.map((one) => `the same as ${one.same_as}`),
  };
}

/** The pairs that an axis skipped, each with its reason. `of` is how many were given. */
export const skippedPairs = (pairs, reasons, more) => ({
  reason: "Skipped",
  items: pairs.map((pair) => pair.join("/")),
  details: reasons,
  list: "Pairs",
  ...more,
});

export function omissionNotice({ reason, items, details, list, of }) {
  if (!items.length) return null;
  const named = items.map((item, at) => [word(item), details && ` (${details[at]})`]);
  const [first, rest] = [named.slice(0, MAX_UNFOLDED), named.slice(MAX_UNFOLDED)];
  const source = list && `, ${count(items.length)}${of ? ` of ${count(of)}` : ""} in ${list}`;
  const phrases = details ? [] : items.filter(isPhrase).slice(0, MAX_OFFERED);
  return h(
    "div.warning",
    {},
    h("p", {}, reason, source, ": ", joined(first), rest.length ? "…" : "."),
    rest.length > 0 &&
      h("details", {}, h("summary", {}, `The other ${count(rest.length)}`), joined(rest), "."),
    items.length > MUCH * of &&
      h("strong", {}, "That is over a quarter of the list, so the answer may not stand for it."),
    !details &&
      items.some((item) => item.includes(" ")) &&
      h("p", {}, "A line is one item. To list several words on a line, put commas between them."),
    phrases.length > 0 && h("p.remedies", {}, phrases.map(phraseChip)),
  );
}

export const omissionRecords = ({ reason, items, details, list }) =>
  items.map((item, at) => ({
    word: item,
    left_out: details ? `${reason}: ${details[at]}` : reason,
    ...(list && { left_out_of: list }),
  }));
