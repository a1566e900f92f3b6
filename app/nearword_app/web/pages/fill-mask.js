// The Fill-mask page: the words that a transformer expects in a gap.

import { SHARES, barChart } from "../charts/ranking.js";
import { h, joined, word } from "../dom.js";
import { probability } from "../format.js";
import { TRANSFORMER_WAIT, lackingTransformer } from "../model-parts.js";
import { columns, table } from "../components/answers.js";
import { areaField, field, input, row, submitButton } from "../components/form.js";
import { readWords } from "../wordlists.js";

const CANDIDATES = 8;
// Above this, an axis with room for the bars' labels would have a tick past 100%.
const NEARLY_CERTAIN = 0.8;
const TRIES = [
  ["A fact", { text: "Paris is the [MASK] of France.", targets: "" }],
  ["A pronoun", { text: "The nurse said that [MASK] was tired.", targets: "he she" }],
];

export default {
  id: "fill-mask",
  title: "Fill a gap",
  purpose: "The words that a transformer expects where you write [MASK].",
  defaults: { targets: "" },
  lacking: lackingTransformer,
  prepare: () => ({ example: TRIES[0][1], presets: { Try: TRIES } }),

  fields: () =>
    row(
      areaField("text", "Text with [MASK]", { rows: 2 }),
      field("Only these words (optional)", input("targets"), { kind: "short" }),
      submitButton("Fill"),
    ),

  cards: [{ name: "fill-mask", waiting: TRANSFORMER_WAIT, answer }],
};

async function answer({ text, ...values }, api) {
  const targets = readWords(values.targets);
  const choice = targets.length ? { targets, k: targets.length } : { k: CANDIDATES };
  const found = await api.of(null).post("v1/fill-mask", { text, ...choice });
  const hasShares = targets.length > 1;
  const rows = found.masks.flatMap(({ candidates }, at) => {
    const total = candidates.reduce((sum, { score }) => sum + score, 0);
    return candidates.map(({ word, score }) => ({
      mask: at + 1,
      word,
      probability: score,
      ...(hasShares && { share: score / total }),
    }));
  });
  const bars = rows.map((row) => ({
    word: row.word,
    value: row.share ?? row.probability,
    series: (row.mask - 1) % 2,
  }));
  const chart = barChart({
    description: "How likely each candidate is",
    title: hasShares ? "share among these words" : "probability",
    rows: bars,
    show: probability,
    ...(hasShares || bars.some(({ value }) => value > NEARLY_CERTAIN)
      ? SHARES
      : { scale: { tickformat: "~p" } }),
  });
  const list = table(
    "Candidates",
    [
      found.masks.length > 1 && { title: "Gap", cell: (row) => row.mask },
      { title: "Word", cell: (row) => word(row.word) },
      { title: "Probability", numeric: true, cell: (row) => probability(row.probability) },
      hasShares && { title: "Among these", numeric: true, cell: (row) => probability(row.share) },
    ],
    rows,
  );
  const best = found.masks.map(({ candidates }) => h("em", {}, word(candidates[0].word)));
  return {
    title: ["Most likely ", joined(best)],
    about: { model: found.transformer, text },
    warnings: [
      found.cut && "The text is long, so the transformer saw only the part around each gap.",
    ],
    body: [
      columns(chart, list),
      h("p.note", {}, `By ${found.transformer}, which is the server’s own and not this model.`),
    ],
    records: rows,
  };
}
