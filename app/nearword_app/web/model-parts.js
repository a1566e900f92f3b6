// What a model and its server have, so that a page asks only for what can be answered.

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

export const TRANSFORMER_WAIT =
  "Asking the transformer. Its first answer can take a minute, while it loads.";

export const lackingSecondModel = ({ served }) =>
  served.length < 2 &&
  missingPart(
    "This server has only one model",
    "Serve two or more to compare them. Each can have a name.",
    "nearword serve 1990s=DIR 2000s=DIR",
  );
