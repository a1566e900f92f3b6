// An error, in the form's own words, with remedies that keep what was typed.

import { here } from "../address.js";
import { ApiError } from "../api.js";
import { h } from "../dom.js";
import { amendChip, phraseChip } from "./links.js";
import { notice } from "./notices.js";

const TITLES = {
  deadline_exceeded: "That took too long",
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
  "deadline_exceeded",
  "internal_error",
  "model_failed",
  "overloaded",
  "shutting_down",
  "unauthorized",
  "unreachable",
];
// Commands and quoted words, which stay as they are; or else a flag, a name_like_this, or one of
// the parameters that open a message.
const API_NAME =
  /`[^`]*`|\B'[^']*'\B|--([a-z][a-z-]*)|\b([a-z]+_[a-z_]+)\b|(?<=^|^[a-z_]+ and )([a-z_]+)\b(?:\[\d+\])*/g;

// The server's advice on a phrase, which is about routes and flags.
const PHRASE_ADVICE = /(?<=vocabulary\.) .*\/v1\/search.*?(?= Did you mean|$)/s;

const labelOf = (control) => `“${control.labels[0].textContent}”`;

/** A message of the server's, with each parameter that has a control called by its label. */
export const inFormsWords = (message, controlOf) =>
  message.replace(API_NAME, (whole, flag, compound, opening) => {
    const name = flag?.replaceAll("-", "_") ?? compound ?? opening;
    const control = name && controlOf(name);
    return control ? labelOf(control) : whole;
  });

/**
 * `controlOf` finds the form's control for an API parameter. An error's own `remedies` are pairs of
 * a name and changes to the address.
 */
export function failure(error, retry, controlOf = () => null) {
  if (!(error instanceof ApiError)) console.error(error);
  const control = controlOf(error.param);
  const isPhrase = error.code === "unknown_word" && PHRASE_ADVICE.test(error.message);
  const canOffer = isPhrase && control?.matches("input") && here().page !== "word";
  // The suggestions follow as links.
  const message = error.message
    .replace(PHRASE_ADVICE, " It is more than one word.")
    .replace(/Did you mean .*/s, "Did you mean one of these?");
  const element = notice(
    TITLES[error.code] ?? "Something went wrong",
    inFormsWords(message, controlOf),
    h("p.remedies", {}, remediesOf(error, retry, control), canOffer && phraseChip(control.value)),
  );
  element.role = "alert";
  return element;
}

function remediesOf({ code, param, remedies, suggestions = [] }, retry, control) {
  if (remedies) return remedies.map(([name, changes]) => amendChip(changes, name));
  if (!code || WORTH_RETRYING.includes(code)) return h("button", { onclick: retry }, "Try again");
  if (code === "unknown_model") return amendChip({ model: null }, "Ask the default model");
  if (code === "missing_part" && param) return amendChip({ [param]: null }, "Use the default");
  if (!control) return null;
  // A suggestion would replace the whole of a list.
  const chips = suggestions.map((other) =>
    control.matches("textarea")
      ? h("span.chip", { dir: "auto" }, other)
      : amendChip({ [control.name]: other }, other),
  );
  const edit = h("button", { onclick: () => control.focus() }, `Change ${labelOf(control)}`);
  return chips.length ? chips : edit;
}
