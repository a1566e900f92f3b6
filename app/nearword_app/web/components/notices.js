// What stands in for an answer: waiting, nothing, a missing part, or an error.

import { address, amended, here } from "../address.js";
import { ApiError } from "../api.js";
import { h, joined, prose, word } from "../dom.js";
import { count } from "../format.js";

const MOST_MISSING = 12;
const TITLES = {
  invalid_request: "That cannot be asked",
  missing_extra: "The server lacks a package",
  missing_part: "The model lacks a part",
  model_failed: "The neural model stopped",
  overloaded: "The server is busy",
  too_large: "That is too much at once",
  unauthorized: "This server needs a key",
  unknown_model: "There is no such model",
  unknown_word: "Not in the vocabulary",
  unreachable: "The server did not answer",
};
const WORTH_RETRYING = [
  "internal_error",
  "model_failed",
  "overloaded",
  "unauthorized",
  "unreachable",
];

export const loading = (message = "Loading…") => h("p.loading", { role: "status" }, message);

export const notice = (title, message, ...rest) =>
  h("div.notice", {}, h("h2", {}, title), h("p", {}, prose(message)), rest);

export const missingPart = (title, message, ...commands) =>
  notice(
    title,
    message,
    commands.map((command) => h("pre.command", {}, command)),
  );

export const hint = (message) => h("p.note", {}, prose(message));

export const replicatesHint = (info, gain = "error bars") =>
  !info.parts.replicates && hint(`For ${gain}, train with \`nearword train --replicates 10\`.`);

export function missingWords(words) {
  const more = words.length - MOST_MISSING;
  const listed = joined(words.slice(0, MOST_MISSING).map(word));
  const rest = more > 0 ? ` and ${count(more)} more.` : ".";
  return words.length > 0 && h("p.warning", {}, "Not in the vocabulary: ", listed, rest);
}

export const composedWords = (words) =>
  words.length > 0 &&
  h(
    "p.warning",
    {},
    "Not in the text, so guessed from the spelling: ",
    joined(words.map(word)),
    ".",
  );

export function failure(error, retry, fieldOf = {}) {
  if (!(error instanceof ApiError)) console.error(error);
  const title = TITLES[error.code] ?? "Something went wrong";
  // The suggestions follow as links.
  const message = error.message.replace(/Did you mean .*/s, "Did you mean one of these?");
  const element = notice(title, message, h("p.remedies", {}, remedies(error, retry, fieldOf)));
  element.role = "alert";
  return element;
}

function remedies({ code, param, suggestions = [] }, retry, fieldOf) {
  const link = (href, text) => h("a.chip", { href, dir: "auto" }, text);
  if (!code || WORTH_RETRYING.includes(code)) return h("button", { onclick: retry }, "Try again");
  if (code === "unknown_model")
    return link(address(here().page, { model: null }), "Open the default model");
  if (!suggestions.length) return link(address(here().page), "Show an example");
  return suggestions.map((other) => link(amended({ [fieldOf[param] ?? param]: other }), other));
}
