// Warnings about words that were seen too seldom for their vectors to be more than noise.

import { word } from "../dom.js";
import { lookUpEach } from "../examples.js";
import { counted } from "../format.js";
import { didYouMean, warning } from "./notices.js";

export const RARE = 10;

export const occurrences = (text, count) => [
  word(text),
  ` occurs ${counted(count, "time")} in the corpus`,
];

/** `corrected(typed, other)` gives the changes to the address that put `other` for `typed`. */
export async function rareWords(api, words, corrected) {
  const rare = [...(await lookUpEach(api, words))].filter(
    ([, { count }]) => count && count <= RARE,
  );
  return rare.map(([typed, { count, suggestions }]) =>
    warning(
      occurrences(typed, count),
      ", too few for its vector to mean much.",
      didYouMean(corrected(typed, typed) ? suggestions : [], (other) => corrected(typed, other)),
    ),
  );
}
