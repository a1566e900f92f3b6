// The bar at the top: views, the choice of model, and the theme.

import { address, go, here } from "../address.js";
import { fill, h } from "../dom.js";
import "./theme.js";
import { VIEWS, viewOf } from "./views.js";

const picker = document.getElementById("model-picker");
const links = new Map(
  VIEWS.map((view) => [view, h("a", {}, view.name, view.rest && h("span.roomy", {}, view.rest))]),
);
// Going back to a view finds it as it was left.
const lastSeen = new Map();

fill(document.getElementById("views"), [...links.values()]);

picker.addEventListener("change", () => {
  const { page, params } = here();
  // The user's own question is put to the other model. An example may not be in its vocabulary.
  go(address(page, { ...(!history.state?.isExample && params), model: picker.value }));
});

export function showTopBar(page, served) {
  const { model } = here().params;
  const key = (view) => JSON.stringify([model, view.name]);
  if (history.state?.isExample === false) lastSeen.set(key(viewOf(page)), location.hash);
  for (const [view, link] of links) {
    const isCurrent = view === viewOf(page);
    link.href = (!isCurrent && lastSeen.get(key(view))) || address(view.pages[0].id);
    link.ariaCurrent = isCurrent ? "page" : null;
  }
  document.querySelector(".brand").href = address("word");
  document.title = [page.title, model, "nearword"].filter(Boolean).join(" · ");
  if (!served) return;
  fill(
    picker,
    served.map((name) => h("option", { value: name }, name)),
  );
  picker.value = model ?? served[0];
  picker.hidden = false;
}
