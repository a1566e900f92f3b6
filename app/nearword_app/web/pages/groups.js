// The Groups page: an embedding regression of one word on its documents' metadata.

import { address } from "../address.js";
import { dotChart } from "../charts/ranking.js";
import { h, joined, word } from "../dom.js";
import { ownWords } from "../examples.js";
import { bounds, count, counted, precise, significant, span } from "../format.js";
import { columns, table, verdict } from "../components/answers.js";
import { row, submitButton } from "../components/form.js";
import { amendLink } from "../components/links.js";
import { hint } from "../components/notices.js";
import { passageRecords, passages } from "../components/passages.js";
import { wordField } from "../components/word-field.js";
import { writeWords } from "../wordlists.js";
import {
  SIGNIFICANT,
  covariates,
  designFields,
  designOf,
  designOptions,
  groupPage,
  openingColumn,
  units,
} from "./group-design.js";

export default {
  ...groupPage,
  id: "groups",
  title: "Groups",
  purpose: "Do groups of documents use a word differently? A test, and the words behind it.",

  async prepare(model) {
    // A familiar word may be too rare here to test.
    const [words, on] = await Promise.all([ownWords(model, 6), openingColumn(model)]);
    return {
      example: { word: words[0], on },
      presets: { Try: words.map((one) => [one, { word: one }]) },
    };
  },

  fields: (model) => [
    row(
      wordField("word", "Word", model, { help: "Or a phrase, or a pattern: immigr*" }),
      submitButton("Compare"),
    ),
    designFields(model),
  ],

  cards: [{ name: "regression", waiting: "Reading the word’s uses…", answer }],
};

async function answer(values, api) {
  const on = covariates(values);
  const found = await api.post("v1/regression", {
    word: values.word,
    on,
    ...designOptions(values),
  });
  const next = (page, more, text) =>
    h("a.chip", { href: address(page, { ...designOf(values), ...more }) }, text);
  const forms = Object.entries(found.forms).map(([form, uses]) => [
    word(form),
    ` (${count(uses)})`,
  ]);
  return {
    title: [h("em", {}, word(found.word)), " by ", joined(on.map(word))],
    warnings: [
      ...found.warnings,
      found.without_context > 0 &&
        `Left out, with no known word nearby: ${counted(found.without_context, "use")}.`,
    ],
    body: [
      verdict(conclusion(found)),
      forms.length > 1 && h("p.note", {}, "Its spellings: ", joined(forms), "."),
      columns(effectChart(found.coefficients), effectTable(found.coefficients)),
      hint(
        "An effect is the squared distance that the word’s vector moves, less what noise adds. " +
          "Bars are 95% intervals, and a hollow dot’s p is not under 0.05.",
      ),
      h(
        "p.actions",
        {},
        next("differences", {}, "The words that differ most"),
        next(
          "group-scores",
          {
            words: writeWords([found.word]),
            to: found.groups[0]?.nearest[0]?.word,
            controls: null,
          },
          "A score by group or period",
        ),
      ),
      columns(...found.groups.map((group) => profile(group, found.cluster))),
      hint("These lists describe the sample. Groups that do not differ get different lists too."),
    ],
    records: records(found),
  };
}

const isSignificant = ({ p_value: p }) => p != null && p < SIGNIFICANT;

/** Of the first column only: the others are there to be allowed for. */
function conclusion({ coefficients, uses, clusters, cluster }) {
  const { covariate } = coefficients[0];
  const own = coefficients.filter((one) => one.covariate === covariate);
  // With many groups, one in twenty would pass by chance.
  const level = SIGNIFICANT / own.length;
  const allowance = own.length > 1 ? `, allowing for ${count(own.length)} comparisons` : "";
  const clear = own.filter(({ p_value: p }) => p != null && p < level);
  const say = (lead, ...rest) => [
    h("strong", {}, lead),
    rest,
    ` From ${counted(uses, "use")}, in ${units(clusters, cluster)}.`,
  ];
  if (clear.length) {
    const named = clear.map((one) => `${one.name} (p = ${significant(one.p_value)})`);
    return say(`Its use differs by ${covariate}${allowance}: `, joined(named), ".");
  }
  return own.every((one) => one.smallest_p >= level)
    ? say(`Too little data to test ${covariate}${allowance}.`)
    : say(`No clear difference by ${covariate}${allowance}.`);
}

const effectChart = (coefficients) =>
  dotChart({
    description: "Each effect, with its interval",
    title: "effect",
    rows: coefficients.map((one) => ({
      word: one.name,
      value: one.debiased,
      interval: one.interval,
      hollow: !isSignificant(one),
    })),
    show: precise,
  });

const effectTable = (coefficients) =>
  table(
    "Effects",
    [
      {
        title: "Group",
        cell: (one) => [
          word(one.name),
          one.reference != null && h("p.note", {}, "against ", word(one.reference)),
        ],
      },
      { title: "Effect", numeric: true, cell: (one) => precise(one.debiased) },
      {
        title: "95% interval",
        numeric: true,
        roomy: true,
        cell: (one) => span(one.interval, precise),
      },
      { title: "p", numeric: true, cell: (one) => significant(one.p_value) },
    ],
    coefficients,
  );

function profile(group, cluster) {
  const listed = (label, words) =>
    words.length > 0 &&
    h(
      "p",
      {},
      h("span.note", {}, label),
      joined(words.map((one) => amendLink({ word: one.word }, word(one.word)))),
    );
  return [
    h("h3", {}, word(group.covariate), ": ", word(group.group)),
    h("p.note", {}, `${counted(group.uses, "use")}, in ${units(group.clusters, cluster)}`),
    listed("Nearest: ", group.nearest),
    listed("Nearer than in the others: ", group.distinctive),
    passages(group.passages),
  ];
}

const records = ({ coefficients, groups }) => [
  ...coefficients.map(({ interval, ...numbers }) => ({
    kind: "effect",
    ...numbers,
    ...bounds(interval),
  })),
  ...groups.flatMap(({ covariate, group, ...lists }) => [
    ...["nearest", "distinctive"].flatMap((kind) =>
      lists[kind].map((one) => ({ kind, covariate, group, ...one })),
    ),
    ...passageRecords(lists.passages, { kind: "passage", covariate, group }),
  ]),
];
