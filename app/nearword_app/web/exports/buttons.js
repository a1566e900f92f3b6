// The buttons that export an answer: as code that repeats its requests, or as a file.

import { h } from "../dom.js";
import { showDialog } from "../components/dialog.js";
import { storedKey } from "../shell/key.js";
import { asCsv } from "./csv.js";
import { captioned } from "./svg.js";
import { KEY, asCurl, asPython } from "./snippets.js";

const TOAST_LASTS = 4000;
let fading = null;

export function exportButtons({ name, requests, records, charts, about }) {
  const code = (language, write) =>
    requests.length > 0 &&
    actionButton(language, `Copy as ${language}`, () =>
      copy(write(requests, Boolean(storedKey())), language),
    );
  const file = (text, ending, type, content) =>
    actionButton(text, `Download ${text}`, async () =>
      save(new Blob([await content()], { type }), `nearword-${name}${ending}`),
    );
  const figure = (chart) =>
    file(
      chart.name ?? "SVG",
      `${chart.name ? `-${chart.name}` : ""}.svg`,
      "image/svg+xml",
      async () => captioned(await chart.asSvg(), about),
    );
  const copies = [code("curl", asCurl), code("Python", asPython)];
  const files = [
    records?.length > 0 && file("CSV", ".csv", "text/csv", () => asCsv(records)),
    ...charts.map(figure),
  ];
  const group = (label, buttons) =>
    buttons.some(Boolean) &&
    h("span", {}, h("span.note.roomy", { "aria-hidden": "true" }, label), buttons);
  return h("div.exports", {}, group("Copy as", copies), group("Download", files));
}

/** A button that is busy until `action` is done, and says so if it fails. */
export function actionButton(text, label, action) {
  async function onclick() {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = true;
    await action().catch((error) => toast(`That failed. ${error.message}`));
    button.ariaBusy = false;
  }
  const button = h("button", { type: "button", "aria-label": label, onclick }, text);
  return button;
}

export function save(blob, filename) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function copy(text, language) {
  const reminder = storedKey() ? ` Set ${KEY} to your key before you run it.` : "";
  try {
    await navigator.clipboard.writeText(text);
    toast(`Copied as ${language}.${reminder}`);
  } catch {
    // Browsers keep the clipboard from pages served over plain HTTP, except on localhost.
    const area = h("textarea.command", { readonly: true, rows: 10, "aria-label": language }, text);
    showDialog(`Copy this ${language}`, [area, reminder], "Close");
    area.select();
  }
}

function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => (element.textContent = ""), TOAST_LASTS);
}
