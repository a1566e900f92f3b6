// What the pages of the Groups view share: the column to compare by, and how to test it.

import { count, counted } from "../format.js";
import { checksField, choiceField, field, input, row } from "../components/form.js";
import { missingPart } from "../components/notices.js";
import { readWords } from "../wordlists.js";

const SAMPLED_PASSAGES = 60;
const DESIGN = ["on", "controls", "cluster", "period", "breaks", "reference", "where", "vectors"];

export const SIGNIFICANT = 0.05;

const columnsOf = ({ info }) => info.parts.text?.columns ?? [];
const named = (names) => names.map((name) => [name, name]);

/** The part of a page's description that is the same throughout the view. */
export const groupPage = {
  shares: DESIGN,
  ofModel: DESIGN,
  // A reference is a group of the column that it was typed for.
  forgets: (was, now) =>
    was.on !== now.on && was.reference === now.reference && { reference: null },
  lacking: (model) =>
    !columnsOf(model).length &&
    missingPart(
      "This model has no groups to compare",
      "Train it with its text, and with the columns that describe each document:",
      "nearword train TABLE --out DIR --keep-text --metadata COLUMN",
    ),
};

/** The column to open on: the one with the fewest groups in a sample, and so not a title. */
export async function openingColumn(model) {
  const [{ word }] = (await model.api.get("v1/words", { k: 1 })).words;
  const { passages } = await model.api.get("v1/evidence", { a: word, k: SAMPLED_PASSAGES });
  const groups = (column) => new Set(passages.map(({ metadata }) => metadata[column])).size;
  const varied = columnsOf(model).filter((column) => groups(column) > 1);
  return varied.toSorted((a, b) => groups(a) - groups(b))[0] ?? columnsOf(model)[0];
}

export function designFields(model, { hasControls = true } = {}) {
  const columns = columnsOf(model);
  const others = model.served.filter((name) => name !== model.name);
  const period = input("period", { type: "number", min: 1, placeholder: "no periods" });
  return [
    row(
      choiceField("on", "Compare by", named(columns)),
      field("Years in a period", period, { kind: "rank" }),
      choiceField("cluster", "Independent unit", [
        ["", "found from the metadata"],
        ["document", "each document"],
        ...columns.map((column) => [column, `each ${column}`]),
        ["none", "each use (overconfident)"],
      ]),
      others.length > 0 &&
        choiceField("vectors", "Word vectors", [["", "its own"], ...named(others)]),
    ),
    row(
      field("Only documents with", input("where", { placeholder: "year>=1945; party!=Whig" })),
      field("Reference group", input("reference", { placeholder: "the first" }), { kind: "short" }),
      field("Or periods that start in", input("breaks", { placeholder: "1865, 1945" }), {
        kind: "short",
      }),
    ),
    hasControls && columns.length > 1 && checksField("controls", "Allowing for", columns),
  ];
}

/** The column to compare by, and then those to allow for. */
export const covariates = (values) => [...new Set([values.on, ...readWords(values.controls)])];

function conditions(typed = "") {
  const each = typed
    .split(";")
    .map((one) => one.trim())
    .filter(Boolean);
  return each.length ? each : undefined;
}

export const designOptions = (values) => ({
  cluster: values.cluster || undefined,
  period: Number(values.period) || undefined,
  breaks: values.breaks?.trim() || undefined,
  reference: conditions(values.reference),
  where: conditions(values.where),
  vectors: values.vectors || undefined,
});

/** What a download says of the design, from the answer `found`. */
export const aboutDesign = (found, values, groups) => ({
  groups: groups && [...new Set(groups)].join(", "),
  reference: found.reference,
  controls: found.controls?.join(", "),
  unit: found.cluster === "none" ? "each use" : found.cluster,
  documents: values.where,
  vectors: values.vectors,
});

export const percentile = (value) => (value == null ? "–" : `${count(value)}%`);

/** A break's columns in a download. */
export const breakRecord = (found) =>
  found && { break: found.at, break_interval: found.between, break_p_value: found.p_value };

/** The design's part of an address, to carry it to another page of the view. */
export const designOf = (values) =>
  Object.fromEntries(DESIGN.map((name) => [name, values[name] || null]));

export function units(number, cluster) {
  if (["document", "file"].includes(cluster)) return counted(number, cluster);
  return cluster === "none" ? counted(number, "separate use") : `${count(number)} by ${cluster}`;
}
