// The Axes page: words projected on one or two axes.

import { address, go } from "../address.js";
import { axisTitle } from "../charts/style.js";
import { bothEnds, dotChart } from "../charts/ranking.js";
import { scatterChart } from "../charts/scatter.js";
import { h, joined, word } from "../dom.js";
import { knownAmong, knownAxes, ownWords, spread } from "../examples.js";
import {
  bounds,
  count,
  describedSpan,
  excludesZero,
  percent,
  rough,
  score,
  signed,
  span,
} from "../format.js";
import { columns, figures, table, verdict, wordLink } from "../components/answers.js";
import { areaField, row, submitButton } from "../components/form.js";
import { hint, replicatesHint, warning } from "../components/notices.js";
import {
  isFirstSpelling,
  repeatedWords,
  skippedPairs,
  unknownWords,
} from "../components/omissions.js";
import { recall } from "../shell/memory.js";
import { readPairs, readWords, writePairs, writeWords } from "../wordlists.js";
import { auditAction } from "./audit.js";
import weat, { readLists } from "./weat.js";

const OPENING_WORDS = 24;
const MIN_OCCUPATIONS = 8;
const MAX_DRAWN = 60;

const openWord = (picked) => go(address("word", { word: picked }));

export default {
  id: "axes",
  title: "Axes",
  purpose: "Where words fall between opposites, such as she and he, or rich and poor.",
  defaults: { up: "" },

  async prepare(model) {
    const presets = await model.api.get("v1/bias/presets");
    const axes = await knownAxes(model.api, presets);
    const { occupations } = presets.lists;
    const jobs = occupations.filter(await knownAmong(model.api, occupations));
    const [first, second, ...own] = await ownWords(model, OPENING_WORDS + 2);
    const words = jobs.length < MIN_OCCUPATIONS ? own : spread(jobs, OPENING_WORDS);
    const choices = (name) => axes.map(([axis, pairs]) => [axis, { [name]: writePairs(pairs) }]);
    return {
      example: {
        words: writeWords(words),
        pairs: writePairs(axes[0]?.[1] ?? [[first, second ?? first]]),
      },
      presets: {
        Across: choices("pairs"),
        Up: axes.length ? [["none", { up: "" }], ...choices("up")] : [],
        Words:
          jobs.length < MIN_OCCUPATIONS
            ? []
            : [["all occupations", { words: writeWords(occupations) }]],
      },
    };
  },

  fields: () => [
    row(
      areaField("words", "Words", { help: "One on each line, or parted by commas." }),
      areaField("pairs", "Pairs across", { help: "One on each line, the positive end first." }),
      areaField("up", "Pairs up", { help: "Optional: a second axis.", required: false }),
      submitButton("Project"),
    ),
  ],

  cards: [{ name: "axes", answer }],
};

async function answer(values, api, model) {
  const words = readWords(values.words);
  const lists = [values.pairs, values.up].filter((text) => text.trim()).map(readPairs);
  const axes = await Promise.all(
    lists.map((pairs) => api.post("v1/bias/projection", { words, pairs })),
  );
  const [across, up] = axes;
  const omitted = omissions(words, axes);
  if (!across.scores.length) return { title: "No word to project", omitted };
  const rows = across.scores
    .map((scored, at) => ({
      word: scored.word,
      across: valueOf(scored),
      up: up && valueOf(up.scores[at]),
    }))
    .filter((_, at) => isFirstSpelling(across.scores[at]))
    .sort((first, second) => second.across.value - first.across.value);
  return {
    title: [
      "Between ",
      joined(
        axes.map((axis) => joined(axis.ends.map(word), " and ")),
        "; between ",
      ),
    ],
    omitted,
    body: [
      axes.some((axis) => !axis.axis_is_sound) &&
        hint("An axis is weak, so its scores mean little. Give more pairs, of common words."),
      axes.map((axis) => axis.interval && verdict(leaning(axis))),
      up ? twoAxes(rows, axes) : columns(oneAxis(rows, across), scoreTable(rows)),
      replicatesHint(model.info),
      axes.map((axis) => axisDiagnostics(axis, Boolean(up))),
      auditAction(model.api, { words, pairs: lists[0] }, await ownTest(model.api)),
    ],
    records: rows.map((row) => ({
      word: row.word,
      score: row.across.value,
      ...bounds(row.across.interval),
      ...(up && {
        score_up: row.up.value,
        low_up: row.up.interval?.low,
        high_up: row.up.interval?.high,
      }),
    })),
  };
}

function omissions(words, axes) {
  const [{ scores, missing }] = axes;
  const skipped = ({ pairs_skipped: pairs, pairs_used: used, missing }, at) => {
    const reason = (pair) => {
      const unknown = pair.filter((end) => missing.includes(end));
      return unknown.length ? `the model lacks ${unknown.join(" and ")}` : "a repeat";
    };
    const list = at ? "Pairs up" : "Pairs across";
    return skippedPairs(pairs, pairs.map(reason), { list, of: pairs.length + used.length });
  };
  return [
    unknownWords(
      words.filter((one) => missing.includes(one)),
      { list: "Words", of: words.length },
    ),
    repeatedWords(scores),
    ...axes.map(skipped),
  ];
}

/** The lists last tested on the WEAT page, unless they are incomplete or a built-in test's. */
async function ownTest(api) {
  const lists = readLists(recall(weat) ?? {});
  if (!Object.values(lists).every((words) => words.length)) return null;
  const sorted = (words) => JSON.stringify([...new Set(words)].sort());
  const isThis = (test) => Object.keys(lists).every((at) => sorted(test[at]) === sorted(lists[at]));
  const { tests } = await api.get("v1/bias/presets");
  return Object.values(tests).some(isThis) ? null : lists;
}

const valueOf = (scored) => ({ value: scored.score, interval: scored.interval });
const isUnsure = ({ interval }) => Boolean(interval) && !excludesZero(interval);

function leaning({ scores: all, ends: [positive, negative] }) {
  const scores = all.filter(isFirstSpelling);
  const sure = scores.filter(({ interval }) => interval && excludesZero(interval));
  const towards = sure.filter(({ score }) => score > 0).length;
  return [
    h(
      "strong",
      {},
      `${count(sure.length)} of ${count(scores.length)} lean beyond their error bars: `,
    ),
    [
      `${count(towards)} towards `,
      word(positive),
      ` and ${count(sure.length - towards)} towards `,
      word(negative),
      ".",
    ],
  ];
}

function oneAxis(rows, axis) {
  const drawn = bothEnds(rows, MAX_DRAWN);
  const dots = drawn.map(({ word, across }) => ({
    word,
    ...across,
    series: Number(across.value > 0),
    hollow: isUnsure(across),
  }));
  return [
    dotChart({
      description: "Each word’s score on the axis",
      title: axisTitle(axis.ends),
      rows: dots,
      show: signed,
      onPick: openWord,
    }),
    drawn.length < rows.length &&
      hint(`The chart has the ${MAX_DRAWN / 2} words at each end. The table has them all.`),
    axis.interval && hint("Bars are 95% intervals. A hollow dot’s interval includes zero."),
  ];
}

const twoAxes = (rows, axes) => [
  scatterChart({
    description: "Each word’s scores on the two axes",
    titles: axes.map((axis) => axisTitle(axis.ends)),
    rows,
    onPick: openWord,
  }),
  h("details", {}, h("summary", {}, "The scores as a table"), scoreTable(rows)),
];

function scoreTable(rows) {
  const pair = (key, title) => [
    { title, numeric: true, cell: (row) => signed(row[key].value) },
    rows.some((row) => row[key].interval) && {
      title: "95% interval",
      numeric: true,
      cell: (row) => span(row[key].interval),
    },
  ];
  const scores = rows[0].up
    ? [...pair("across", "Across"), ...pair("up", "Up")]
    : pair("across", "Score");
  return table("Scores", [{ title: "Word", cell: (row) => wordLink(row.word) }, ...scores], rows);
}

function axisDiagnostics(axis, isNamed) {
  const contrary = axis.pairs_used.filter((_, at) => axis.pair_scores[at] < 0);
  const isOnePair = axis.pairs_used.length === 1;
  const named = (pair) => joined(pair.map(word), "/");
  return [
    h("h3", {}, "How sound is the axis", isNamed && [" ", named(axis.ends)], "?"),
    figures(
      [
        "Direct bias",
        score(axis.direct_bias),
        describedSpan(axis.interval) ?? "the mean size of a score",
      ],
      !isOnePair && [
        "Variance explained",
        percent(axis.explained_variance),
        `of ${count(axis.pairs_used.length)} pairs’ offsets`,
      ],
      !isOnePair && ["Pair agreement", rough(axis.pair_agreement), "mean cosine of two offsets"],
      ["Link with frequency", rough(axis.frequency_correlation), "correlation; best near 0"],
    ),
    isOnePair && hint("An axis of one pair carries every quirk of its two words. Add more pairs."),
    contrary.length > 0 &&
      warning("These pairs point the other way: ", joined(contrary.map(named)), "."),
  ];
}
