// The Differences page: every common word tested on one column, with false discoveries controlled.

import { address, go } from "../address.js";
import { dotChart } from "../charts/ranking.js";
import { h, joined, word } from "../dom.js";
import { count, counted, precise, significant } from "../format.js";
import { columns, table, verdict } from "../components/answers.js";
import { numberField, row, submitButton } from "../components/form.js";
import { hint } from "../components/notices.js";
import {
  SIGNIFICANT,
  covariates,
  designFields,
  designOf,
  designOptions,
  groupPage,
  openingColumn,
} from "./group-design.js";

const MAX_TESTED = 10_000;
const MAX_LISTED = 200;
const MAX_DRAWN = 25;

export default {
  ...groupPage,
  id: "differences",
  title: "Words that differ",
  purpose: "The common words whose use depends most clearly on a column.",
  defaults: { max_words: "300", min_count: "20" },
  prepare: async (model) => ({ example: { on: await openingColumn(model) } }),

  fields: (model) => [
    designFields(model),
    row(
      numberField("max_words", "Words to test", 1, MAX_TESTED),
      numberField("min_count", "Fewest uses", 1),
      submitButton("Test"),
    ),
  ],

  cards: [{ name: "screening", waiting: "Testing each word. This can take a minute…", answer }],
};

async function answer(values, api) {
  const found = await api.post("v1/differences", {
    on: covariates(values),
    max_words: Number(values.max_words),
    min_count: Number(values.min_count),
    ...designOptions(values),
  });
  const regression = (one) => address("groups", { ...designOf(values), word: one });
  const chart = () =>
    dotChart({
      description: "The effects of the first words",
      title: "effect",
      rows: found.words.slice(0, MAX_DRAWN).map((one) => ({
        word: one.word,
        value: one.debiased,
        hollow: one.q_value > SIGNIFICANT,
      })),
      show: precise,
      onPick: (picked) => go(regression(picked)),
    });
  const list = table(
    "Tested words",
    [
      { title: "Word", cell: (one) => h("a", { href: regression(one.word) }, word(one.word)) },
      { title: "Effect", numeric: true, cell: (one) => precise(one.debiased) },
      { title: "p", numeric: true, roomy: true, cell: (one) => significant(one.p_value) },
      { title: "q", numeric: true, cell: (one) => significant(one.q_value) },
      { title: "Uses", numeric: true, cell: (one) => count(one.uses) },
    ],
    found.words.slice(0, MAX_LISTED),
  );
  return {
    title: [
      "Words that differ by ",
      word(found.on),
      found.controls.length > 0 && [", allowing for ", joined(found.controls.map(word))],
    ],
    warnings: found.warnings,
    omitted: [{ reason: "Not tested, as too few units or groups use them", items: found.untested }],
    body: [
      verdict(
        h(
          "strong",
          {},
          `${count(found.discoveries)} of ${counted(found.words.length, "word")} differ`,
        ),
        ` at a false discovery rate of 5%. The independent unit is: ${found.cluster}.`,
        2 * found.discoveries > found.words.length &&
          " The groups differ in most words, so go by a word’s effect, and not by its q.",
      ),
      found.words.length > 0 && columns(list, chart()),
      hint(
        `Words that differ come first, the largest effect on top. The chart stops at ${MAX_DRAWN}. ` +
          "A hollow dot’s q is over 0.05, so it may be chance." +
          (found.words.length > MAX_LISTED
            ? ` The table has the first ${MAX_LISTED}, and the CSV has them all.`
            : ""),
      ),
    ],
    records: found.words,
  };
}
