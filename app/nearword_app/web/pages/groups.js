// The Groups page: an embedding regression of one word on its documents' metadata.

import { address } from "../address.js";
import { barChart, dotChart } from "../charts/ranking.js";
import { h, joined, word } from "../dom.js";
import { ownWords } from "../examples.js";
import { bounds, count, counted, precise, score, significant, span } from "../format.js";
import { columns, figures, table } from "../components/answers.js";
import { row, submitButton } from "../components/form.js";
import { amendLink } from "../components/links.js";
import { hint } from "../components/notices.js";
import { passageRecords, passages } from "../components/passages.js";
import { wordField } from "../components/word-field.js";
import { writeWords } from "../wordlists.js";
import {
  SIGNIFICANT,
  aboutDesign,
  breakRecord,
  covariates,
  designFields,
  designOf,
  designOptions,
  groupPage,
  openingColumn,
  percentile,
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
      wordField("word", "Word", model, {
        help: "Or a phrase, a pattern such as immigr*, or a list to pool: tax, levy",
      }),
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
    verdict: found.verdict,
    about: aboutDesign(
      { ...found, reference: found.coefficients[0].reference },
      values,
      found.groups.filter(({ covariate }) => covariate === found.on).map(({ group }) => group),
    ),
    warnings: [
      ...found.warnings,
      found.without_context > 0 &&
        `Left out, with no known word nearby: ${counted(found.without_context, "use")}.`,
    ],
    body: [
      summary(found),
      forms.length > 1 && h("p.note", {}, "Its forms: ", joined(forms), "."),
      columns(effectChart(found.coefficients), effectTable(found.coefficients)),
      hint(
        "An effect is the squared distance that the word’s vector moves, less what noise adds. " +
          "Bars are 95% intervals, and a hollow dot’s p is not under 0.05.",
      ),
      timeline(found.steps),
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

const summary = (found) =>
  figures(
    ["Change", score(found.change), "0 is none, and few words pass 0.5"],
    ["Changes more than", percentile(found.percentile), "of equally common words"],
    ["p", significant(found.p_value), `of ${found.on} as a whole`],
    found.break && likeliestBreak(found.break),
    ["Uses", count(found.uses), `in ${units(found.clusters, found.cluster)}`],
  );

function likeliestBreak({ at, between, p_value: p }) {
  return p <= SIGNIFICANT
    ? ["Likeliest break", at, `95% interval ${between}, p = ${significant(p)}`]
    : ["Likeliest break", "None clear", `p = ${significant(p)}`];
}

function timeline(steps) {
  const rows = steps
    .filter(({ change }) => change != null)
    .map(({ earlier, later, change }) => ({ word: `${earlier} to ${later}`, value: change }));
  const description = "The change from each period to the next";
  return (
    rows.length > 0 && [
      h("h3", {}, description),
      barChart({ description, name: "timeline", title: "change", rows, show: score }),
      rows.length < steps.length && hint("Steps with too few uses to measure are not drawn."),
    ]
  );
}

/** `party_R` as `party: R`. The names of numbers and of interactions stay. */
const nameOf = ({ name, covariate }) =>
  name.startsWith(`${covariate}_`) ? `${covariate}: ${name.slice(covariate.length + 1)}` : name;

const effectChart = (coefficients) =>
  dotChart({
    description: "Each effect, with its interval",
    title: "effect (debiased squared distance), with 95% intervals",
    rows: coefficients.map((one) => ({
      word: nameOf(one) + (one.reference == null ? "" : ` against ${one.reference}`),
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
          word(nameOf(one)),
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

const records = ({ coefficients, steps, groups, ...found }) => [
  {
    ...{ kind: "test", name: found.on, p_value: found.p_value, change: found.change },
    ...{ percentile: found.percentile, exceeds_drift: found.exceeds_drift },
    ...breakRecord(found.break),
  },
  ...steps.map((step) => ({ kind: "step", ...step })),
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
