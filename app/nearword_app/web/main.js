// Keeps the screen in step with the address.

import { address, here } from "./address.js";
import { client } from "./api.js";
import { fill, h } from "./dom.js";
import { failure } from "./components/failure.js";
import { loading } from "./components/notices.js";
import { draftFor, keepDraft, remember } from "./shell/memory.js";
import { showTopBar } from "./shell/top-bar.js";
import { openPage } from "./shell/page.js";
import { findPage } from "./shell/views.js";

const main = document.getElementById("page");
let open = null;
let latest = 0;

async function follow() {
  const turn = ++latest;
  const { page: id, params } = here();
  const page = findPage(id);
  try {
    if (open?.page !== page || open.model.name !== (params.model ?? open.model.served[0])) {
      // Focus would be lost with the old page.
      if (main.contains(document.activeElement)) main.focus({ preventScroll: true });
      open?.close();
      open = null;
      showTopBar(page);
      fill(main, loading());
      const model = await describeModel(params.model, (served) => {
        if (turn === latest) showTopBar(page, served);
      });
      const opened = await openPage(page, model, reopen);
      if (turn !== latest) return;
      open = opened;
      fill(main, open.element);
    }
    const { model: _, ...given } = params;
    const isExample = !Object.keys(given).length || Boolean(history.state?.isExample);
    const values = open.complete(given);
    const entry = history.state?.entry ?? `entry-${Math.random()}`;
    history.replaceState(
      { isExample, entry },
      "",
      address(page.id, { model: open.model.name, ...values }),
    );
    const draft = draftFor(page, values);
    if (!isExample || Object.keys(draft).length) remember(page, open.model.name, values);
    keepDraft(page, draft);
    showTopBar(page, open.model.served);
    open.show(values, draft);
  } catch (error) {
    if (turn === latest) fill(main, h("h1.unseen", {}, page.title), failure(error, follow));
  }
}

function reopen() {
  open?.close();
  open = null;
  follow();
}

/** Asked afresh for each page, since a served model can be replaced or given a new part. */
async function describeModel(name, onListed) {
  const served = (await client(null).get("v1/models")).data.map(({ id }) => id);
  onListed(served);
  const api = client(name ?? served[0]);
  return { name: name ?? served[0], served, api, info: await api.get("v1/info") };
}

addEventListener("hashchange", follow);
document.getElementById("skip").addEventListener("click", () => main.focus());
follow();
