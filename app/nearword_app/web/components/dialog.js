// A modal dialog.

import { h, newId } from "../dom.js";

/** Resolves to whether it was closed by its button rather than by Escape. */
export function showDialog(title, content, action) {
  const id = newId();
  const button = h("button.primary", { value: "done" }, action);
  const form = h("form", { method: "dialog" }, h("h2", { id }, title), content, button);
  const dialog = h("dialog", { "aria-labelledby": id }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
    }),
  );
}
