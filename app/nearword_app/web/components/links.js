// Links whose target depends on what the user has done since they were drawn.

import { address, amended } from "../address.js";
import { h, word } from "../dom.js";

/** Has `link` lead to `target()`, which is asked again whenever the link is about to be used. */
export function leadTo(link, target) {
  const update = () => void (link.href = target());
  update();
  return Object.assign(link, { onfocus: update, onpointerdown: update, onclick: update });
}

/** To this page with some values changed. */
export const amendLink = (changes, ...content) =>
  leadTo(h("a", {}, content), () => amended(changes));

export const amendChip = (changes, text) =>
  leadTo(h("a.chip", { dir: "auto" }, text), () => amended(changes));

/** To the one page that answers for a phrase that has no vector of its own. */
export const phraseChip = (phrase) =>
  h("a.chip", { href: address("word", { word: phrase }) }, "Words near the phrase ", word(phrase));
