// Words' scores over a sequence of models or of groups: the fields that ask, and the answer.

import { lineChart } from "../charts/lines.js";
import { axisTitle, isolated } from "../charts/style.js";
import { h, joined, word } from "../dom.js";
import { knownAxes } from "../examples.js";
import { bounds, counted, score, span } from "../format.js";
import { table } from "../components/answers.js";
import { areaField } from "../components/form.js";
import { hint } from "../components/notices.js";
import {
  isFirstSpelling,
  repeatedWords,
  skippedPairs,
  unknownWords,
} from "../components/omissions.js";
import { wordField } from "../components/word-field.js";
import { readPairs, readWords, writePairs } from "../wordlists.js";

export const NO_MEASURE = {
  title: "Nothing to follow yet",
  body: "Give a word to be like, or the pairs of an axis.",
};

export const measureFields = (model) => [
  areaField("words", "Words to follow", { rows: 3 }),
  wordField("to", "Their likeness to", model, { required: false }),
  areaField("pairs", "Or their place on pairs", { rows: 3, required: false }),
];

export async function axisPresets({ api }) {
  const axes = await knownAxes(api, await api.get("v1/bias/presets"));
  return { Axes: axes.map(([name, pairs]) => [name, { pairs: writePairs(pairs), to: "" }]) };
}

/** The fields' part of a request, or null if they give neither a word nor an axis. */
export function measureOf(values) {
  const [words, pairs, to] = [readWords(values.words), readPairs(values.pairs), values.to.trim()];
  if (to) return { words, to };
  return pairs.length ? { words, pairs } : null;
}

/** A card's answer from a trend, whose `models` are each called a `step`. */
export function seriesAnswer(trend, values, { step, isOrdered, note }) {
  const { to, ends, models: steps } = trend;
  const series = trend.series.filter(isFirstSpelling);
  const caveats = {
    warnings: [
      to &&
        values.pairs.trim() &&
        "The pairs are not used. Empty “Their likeness to” to follow them.",
    ],
    omitted: [
      unknownWords(trend.missing, { list: "Words to follow", of: readWords(values.words).length }),
      repeatedWords(trend.series),
      skippedPairs(trend.pairs_skipped, trend.skip_reasons, {
        of: trend.pairs_skipped.length + trend.pairs_used.length,
      }),
    ],
  };
  if (!series.length) return { ...caveats, title: "No word to follow", records: [] };
  const chart = lineChart({
    description: `Each word’s score, by ${step}`,
    titles: [null, to ? `cosine with ${isolated(to)}` : axisTitle(ends)],
    steps,
    series: series.map((one) => ({
      name: one.word,
      points: one.points.map((point) => ({ ...point, value: point.score, band: point.control })),
    })),
    show: score,
    isOrdered,
  });
  const cell = (point) => [
    score(point.score),
    point.gap && h("p.note", {}, point.gap),
    point.count != null && h("p.note", {}, counted(point.count, "use")),
    point.interval && h("p.note", {}, span(point.interval)),
    point.control && h("p.note", {}, `controls ${span(point.control)}`),
  ];
  const columnOf = (one) => ({
    title: word(one.word),
    numeric: true,
    cell: (at) => cell(one.points[at]),
  });
  const stepColumn = { title: step, cell: (at) => word(steps[at]) };
  return {
    ...caveats,
    title: to
      ? ["Likeness to ", h("em", {}, word(to))]
      : ["Between ", joined(ends.map(word), " and ")],
    verdict: trend.verdict,
    body: [
      chart,
      hint(note),
      table("Scores", [stepColumn, ...series.map(columnOf)], [...steps.keys()]),
    ],
    records: series.flatMap(({ word, points }) =>
      points.map(({ model, score, interval, count, control, gap, doubt }) => ({
        word,
        model,
        score,
        ...bounds(interval),
        count,
        ...{ control_low: control?.low, control_high: control?.high, gap, doubt },
      })),
    ),
  };
}
