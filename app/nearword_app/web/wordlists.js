// Lists of words and of pairs, as people type or paste them.

import { ApiError } from "./api.js";

const ITEM = /(?:"((?:[^"\n]|"")+)"|“([^”\n]+)”)(?![^\s,;،、，；])|[^\s,;،、，；]+/gu;
const JOINER = /^(?:[-–—/:=|→]|->|=>)$/u;

// A list copied from Python or JSON, or a list of such lists.
const LITERAL = /^\s*\[[\s[(]*["'].*["'][\s,\])]*\]\s*$/su;
const STRING = /"([^"\n]+)"|'([^'\n]+)'|[\])]/gu;

const items = (text) =>
  [...text.matchAll(ITEM)].map(
    ([bare, quoted, curly]) => quoted?.replaceAll('""', '"') ?? curly ?? bare,
  );

/** A literal as it would be typed here, with a line for each inner list. Other text is unchanged. */
function asTyped(text) {
  if (!LITERAL.test(text)) return text;
  const pieces = [...text.matchAll(STRING)].map(([, double, single]) => double ?? single);
  return pieces.map((piece) => (piece ? `${written(piece)} ` : "\n")).join("");
}

/** Spaces, commas and semicolons part words. Double quotes keep `"new york"` whole. */
export const readWords = (text = "") => [...new Set(items(asTyped(text)))];

/** One pair on each line, as `she he`, `she, he`, `she - he` or `she/he`. */
export function readPairs(text = "") {
  return asTyped(text)
    .split(/\r\n?|\n/)
    .flatMap((line, at) => {
      let words = items(line);
      if (!words.length) return [];
      if (words.length === 1) words = words[0].split("/").filter(Boolean);
      if (words.length === 3 && JOINER.test(words[1])) words.splice(1, 1);
      if (words.length === 2) return [words];
      throw new ApiError({
        code: "invalid_request",
        message:
          `Line ${at + 1} of the pairs, “${line.trim()}”, is not two words. ` +
          'Write one pair on each line, and put a phrase in quotes: `"new york" city`.',
      });
    });
}

const written = (word) =>
  /[\s,;،、，；"“]/u.test(word) ? `"${word.replaceAll('"', '""')}"` : word;

export const writeWords = (words) => words.map(written).join(" ");
export const writePairs = (pairs) => pairs.map(writeWords).join("\n");
