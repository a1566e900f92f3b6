// The API key. It lasts as long as the tab, and is never put in an address or a copied command.

import { h, newId } from "../dom.js";
import { showDialog } from "../components/dialog.js";

const STORED = `nearword-key:${location.pathname}`;
let asking = null;

export const storedKey = () => sessionStorage.getItem(STORED);

/** Whether a key was given. Requests that are refused together share one question. */
export function askForKey() {
  asking ??= ask().finally(() => (asking = null));
  return asking;
}

async function ask() {
  const id = newId();
  const input = h("input", {
    id,
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "[ -~]+",
    title: "A key has only ASCII letters, digits and marks.",
  });
  const content = [
    storedKey()
      ? h("p.warning", { role: "alert" }, "The server did not accept that key.")
      : h("p.note", {}, "Whoever runs it can give you one. It is kept until you close this tab."),
    h("div.field", {}, h("label", { for: id }, "API key"), input),
  ];
  const isGiven = await showDialog("This server needs a key", content, "Continue");
  if (isGiven) sessionStorage.setItem(STORED, input.value.trim());
  return isGiven;
}
