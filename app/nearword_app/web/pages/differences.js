// The Differences page: every common word tested on one column, with false discoveries controlled.

import { address, go } from "../address.js";
import { dotChart } from "../charts/ranking.js";
import { h, joined, word } from "../dom.js";
import { count, score, significant } from "../format.js";
import { columns, table } from "../components/answers.js";
import { numberField, row, submitButton } from "../components/form.js";
import { hint } from "../components/notices.js";
import {
  aboutDesign,
  breakRecord,
  covariates,
  designFields,
  designOf,
  designOptions,
  groupPage,
  openingColumn,
  percentile,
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
      description: "The changes of the first words",
      title: "change; filled where it exceeds the general drift",
      rows: found.words.slice(0, MAX_DRAWN).map((one) => ({
        word: one.word,
        value: one.change,
        hollow: !one.exceeds_drift,
      })),
      show: score,
      onPick: (picked) => go(regression(picked)),
    });
  const list = table(
    "Tested words",
    [
      { title: "Word", cell: (one) => h("a", { href: regression(one.word) }, word(one.word)) },
      { title: "Change", numeric: true, cell: (one) => score(one.change) },
      {
        title: "Percentile",
        numeric: true,
        roomy: true,
        cell: (one) => percentile(one.percentile),
      },
      found.words.some((one) => one.break) && {
        title: "Break",
        numeric: true,
        roomy: true,
        cell: ({ break: at }) => at && [at.at, h("p.note", {}, `p = ${significant(at.p_value)}`)],
      },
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
    verdict: found.verdict,
    about: aboutDesign(found, values),
    warnings: found.warnings,
    omitted: [{ reason: "Not tested, as too few units or groups use them", items: found.untested }],
    body: [
      found.words.length > 0 && columns(list, chart()),
      hint(
        `Words that differ come first, the largest change on top. The chart stops at ${MAX_DRAWN}. ` +
          "A hollow dot may be chance, or is within the corpus’s general drift." +
          (found.words.length > MAX_LISTED
            ? ` The table has the first ${MAX_LISTED}, and the CSV has them all.`
            : ""),
      ),
    ],
    records: found.words.map(({ break: at, ...one }) => ({ ...one, ...breakRecord(at) })),
  };
}
