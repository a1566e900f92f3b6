// Phrases and sums of words, such as `paris - france + italy`. The service reads their terms.

import { knownAmong } from "./examples.js";

// A term with its hyphens, and without them, since a hyphen may be a minus.
const TERMS = [/[\p{L}\p{N}][^\s"”+]*/gu, /[\p{L}\p{N}][^\s"”+−–-]*/gu];

/** Whether `text` has several parts, as `truck driver` and `sci-fi` do. */
export const isPhrase = (text) => /[\p{L}\p{M}\p{N}][^\p{L}\p{M}\p{N}]+[\p{L}\p{N}]/u.test(text);

/** Whether `text` is to be added up from its words, rather than looked up as one. */
export const isExpression = async (api, text) =>
  (isPhrase(text) || /[\s+]/.test(text.trim())) && !(await knownAmong(api, [text]))(text);

const matchTerms = (text) => TERMS.flatMap((pattern) => [...text.matchAll(pattern)]);

export const termsOf = (text) => matchTerms(text).map(([term]) => term);

/** `text` with `other` in place of the whole term `wrong`. */
export function replaceTerm(text, wrong, other) {
  const { index } = matchTerms(text).find(([term]) => term === wrong);
  return text.slice(0, index) + other + text.slice(index + wrong.length);
}
