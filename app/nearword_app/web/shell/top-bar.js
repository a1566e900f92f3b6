// The bar at the top: views, the choice of model, and the theme.

import { address, go, here } from "../address.js";
import { fill, h } from "../dom.js";
import { leadTo } from "../components/links.js";
import { recall, returnAddress } from "./memory.js";
import "./theme.js";
import { VIEWS, findPage, viewOf } from "./views.js";

const picker = document.getElementById("model-picker");
const links = new Map(
  VIEWS.map((view) => [view, h("a", {}, view.name, view.rest && h("span.roomy", {}, view.rest))]),
);
// Going back to a view finds it as it was left.
const lastPage = new Map();

fill(document.getElementById("views"), [...links.values()]);

picker.addEventListener("change", () => {
  const page = findPage(here().page);
  // The user's own question is put to the other model. An example may not be in its vocabulary.
  go(address(page.id, { ...recall(page, picker.value), model: picker.value }));
});

export function showTopBar(page, served) {
  const { model } = here().params;
  lastPage.set(viewOf(page), page);
  for (const [view, link] of links) {
    leadTo(link, () => returnAddress(lastPage.get(view) ?? view.pages[0], page));
    link.ariaCurrent = view === viewOf(page) ? "page" : null;
  }
  leadTo(document.querySelector(".brand"), () => returnAddress(findPage("word"), page));
  document.title = [page.title, model, "nearword"].filter(Boolean).join(" · ");
  if (!served) return;
  fill(
    picker,
    served.map((name) => h("option", { value: name }, name)),
  );
  picker.value = model ?? served[0];
  picker.hidden = false;
}
