// Lists of words and of pairs, as people type or paste them.

import { Refusal } from "./api.js";

const ITEM = /"((?:[^"\n]|"")+)"(?![^\s,;،、，；])|[^\s,;،、，；]+/gu;
const JOINER = /^(?:[-–—/:=|→]|->|=>)$/u;

const items = (text) =>
  [...text.matchAll(ITEM)].map(([bare, quoted]) => quoted?.replaceAll('""', '"') ?? bare);

/** Spaces, commas and semicolons part words. Double quotes keep `"new york"` whole. */
export const readWords = (text = "") => [...new Set(items(text))];

/** One pair on each line, as `she he`, `she, he`, `she - he` or `she/he`. */
export function readPairs(text = "") {
  return text.split(/\r\n?|\n/).flatMap((line, at) => {
    let words = items(line);
    if (!words.length) return [];
    if (words.length === 1) words = words[0].split("/").filter(Boolean);
    if (words.length === 3 && JOINER.test(words[1])) words.splice(1, 1);
    if (words.length === 2) return [words];
    throw new Refusal({
      code: "invalid_request",
      message:
        `Line ${at + 1} of the pairs, “${line.trim()}”, is not two words. ` +
        'Write one pair on each line, and put a phrase in quotes: `"new york" city`.',
    });
  });
}

const written = (word) => (/[\s,;،、，；"]/u.test(word) ? `"${word.replaceAll('"', '""')}"` : word);

export const writeWords = (words) => words.map(written).join(" ");
export const writePairs = (pairs) => pairs.map(writeWords).join("\n");
