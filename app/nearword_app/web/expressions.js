// Phrases and sums of words, such as `paris - france + italy`. The service reads their terms.

import { knownAmong } from "./examples.js";

/** Whether `text` is to be added up from its words, rather than looked up as one. */
export const isExpression = async (api, text) =>
  /[\s+]/.test(text.trim()) && !(await knownAmong(api, [text]))(text);
