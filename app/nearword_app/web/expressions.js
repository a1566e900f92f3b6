// Phrases and sums of words, such as `paris - france + italy`.

import { knownAmong } from "./examples.js";

// A hyphen inside a word is no sign, and nor are the pluses of `c++`.
const SPACED_SIGN = /(?:^|\s+)([-+−–])\s*(?=\S)|(?<=[\p{L}\p{N}])(\+)(?=[\p{L}\p{N}])/u;
const ANY_SIGN = /(?<=[\p{L}\p{N}])([-+−–])(?=[\p{L}\p{N}])/u;

/** The terms of a sum, in order, as {text, isNegative}. A phrase is one term. */
export function readTerms(typed) {
  const text = typed.trim();
  const isTight = !/\s/.test(text) && text.includes("+");
  const pieces = text.split(isTight ? ANY_SIGN : SPACED_SIGN).filter(Boolean);
  const isSign = (piece) => /^[-+−–]$/.test(piece ?? "");
  return pieces.flatMap((piece, at) =>
    isSign(piece)
      ? []
      : { text: piece, isNegative: isSign(pieces[at - 1]) && pieces[at - 1] !== "+" },
  );
}

/** Whether `text` is to be added up from its words, rather than looked up as one. */
export const isExpression = async (api, text) =>
  /[\s+]/.test(text.trim()) && !(await knownAmong(api, [text]))(text);
