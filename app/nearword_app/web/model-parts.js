// What a model and its server have, so that a page asks only for what can be answered.

import { ApiError } from "./api.js";
import { missingPart } from "./components/notices.js";

/** Parts such as `classifier.sentiment`, by the name after the dot, with the `usual` one first. */
export const partsCalled = (info, kind, usual) =>
  new Map(
    Object.entries(info.parts)
      .filter(([name]) => name.startsWith(`${kind}.`))
      .map(([name, description]) => [name.slice(kind.length + 1), description])
      .sort(([a], [b]) => (b === usual) - (a === usual)),
  );

export async function lackingTransformer({ api }) {
  const { installed, install } = await api.of(null).get("v1/neural");
  return !installed && missingPart("This server has no transformer", install);
}

export const APPEARS = "Add one, and it appears here in a few seconds, without a restart.";

export const TRANSFORMER_WAIT = "The transformer’s first answer can take a minute, while it loads.";

/** Refuses `names` that are not served, and says which. `remedies` are as in `failure`. */
export function checkServed(names, served, remedies) {
  const unknown = names.filter((name) => !served.includes(name)).map((name) => `“${name}”`);
  if (!unknown.length) return;
  const message = `No model is called ${unknown.join(" or ")}. The server has: ${served.join(", ")}.`;
  throw new ApiError({ code: "unknown_model", message, remedies });
}

export const lackingSecondModel = ({ served }) =>
  served.length < 2 &&
  missingPart(
    "This server has only one model",
    "Serve two or more to compare them. Each can have a name.",
    "nearword serve 1990s=DIR 2000s=DIR",
  );
