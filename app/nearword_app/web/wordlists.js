// Lists of words and of pairs, as people type or paste them.

import { ApiError } from "./api.js";

const ITEM = /(?:"((?:[^"\n]|"")+)"|“([^”\n]+)”)(?![^\s,;،、，；])|[^\s,;،、，；]+/gu;
const CELL = /(?:"(?:[^"\n]|"")+"|“[^”\n]+”|[^\r\n\t,;،、，；])+/gu;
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

/** What lies between line ends, commas, semicolons and tabs. */
const cellsOf = (text) => (text.match(CELL) ?? []).map((cell) => cell.trim()).filter(Boolean);
const readCell = (cell) => (/["“]/.test(cell) ? items(cell) : cell.replace(/\s+/g, " "));

/** Each cell is an item. In a text of one cell, spaces part them, outside double quotes. */
function readItems(text) {
  const cells = cellsOf(text);
  return cells.length < 2 ? items(text) : cells.flatMap(readCell);
}

/** `truck driver` on a line, or between commas, is one item. */
export const readWords = (text = "") => [
  ...new Set(LITERAL.test(text) ? items(asTyped(text)) : readItems(text)),
];

/** One pair on each line, as `she he`, `she, he`, `she - he` or `she/he`. */
export function readPairs(text = "") {
  return asTyped(text)
    .split(/\r\n?|\n/)
    .flatMap((line, at) => {
      let words = readItems(line);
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

// With commas, so that the list still reads the same once a line or a comma is added to it.
export const writeWords = (words) => words.map(written).join(", ");
export const writePairs = (pairs) => pairs.map((pair) => pair.map(written).join(" ")).join("\n");
