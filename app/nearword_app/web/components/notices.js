// What stands in for an answer, or qualifies it: waiting, nothing, a missing part, or a warning.

import { commandLine, h, joined, prose, word } from "../dom.js";
import { amendLink } from "./links.js";

export const loading = (message = "Loading…") => h("p.loading", { role: "status" }, message);

export const notice = (title, message, ...rest) =>
  h("div.notice", {}, h("h2", {}, title), h("p", {}, prose(message)), rest);

export const missingPart = (title, message, ...commands) =>
  notice(
    title,
    message,
    commands.map((command) => h("pre.command", {}, commandLine(command))),
  );

export const hint = (message) => h("p.note", {}, prose(message));

export const warning = (...content) => h("p.warning", {}, content);

export const replicatesHint = (info) =>
  !info.parts.replicates &&
  hint("For error bars, train with `nearword train CORPUS --out DIR --replicates 1`.");

export const composedWords = (words) =>
  words.length > 0 &&
  warning("Not in the text, so guessed from the spelling: ", joined(words.map(word)), ".");

/** A question whose links make `changesFor` each of `words`. */
export const didYouMean = (words, changesFor) =>
  words.length > 0 && [
    " Did you mean ",
    joined(
      words.map((other) => amendLink(changesFor(other), word(other))),
      " or ",
    ),
    "?",
  ];
