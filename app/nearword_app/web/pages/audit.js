// The audit's download, which the Axes page offers. It can hold the test of the WEAT page.

import { h } from "../dom.js";
import { actionButton, save } from "../exports/buttons.js";

/** `request` is the route's body. `ownTest` is a WEAT's four lists, which the user may leave out. */
export function auditAction(api, request, ownTest) {
  const box = ownTest && h("input", { type: "checkbox", checked: true });
  async function download() {
    const tests = box?.checked ? { "Your own test": ownTest } : undefined;
    save(await api.post("v1/bias/report", { ...request, tests }), "nearword-audit.html");
  }
  return h(
    "p.actions",
    {},
    actionButton("Download the audit", null, download),
    box && h("label.check", {}, box, "With my association test, in place of the built-in ones"),
    h(
      "span.note",
      {},
      "One HTML file: these words on the axis across, the most skewed words, and association tests.",
      !box && " Fill in the Association test tab to add your own.",
    ),
  );
}
