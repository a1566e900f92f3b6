// The Trend page: a similarity or a projection across models.

import { isolated } from "../charts/style.js";
import { lineChart } from "../charts/lines.js";
import { h, joined, word } from "../dom.js";
import { knownAxes, sharedWords, startingWords, wordsAround } from "../examples.js";
import { bounds, counted, score, span } from "../format.js";
import { lackingSecondModel } from "../model-parts.js";
import { table } from "../components/answers.js";
import { areaField, row, submitButton } from "../components/form.js";
import { hint, missingWords } from "../components/notices.js";
import { wordField } from "../components/word-field.js";
import { readPairs, readWords, writePairs, writeWords } from "../wordlists.js";

export default {
  id: "trend",
  title: "Trend",
  purpose: "A few words followed across many models, such as one for each decade.",
  defaults: { to: "", pairs: "", models: "" },
  lacking: lackingSecondModel,

  async prepare(model) {
    const shared = (words, count) => sharedWords(model.api, model.served, words, count);
    const [start] = await shared(await startingWords(model, 60), 1);
    const [to, ...words] = await shared(await wordsAround(model.api, start, 60), 4);
    const axes = await knownAxes(model.api, await model.api.get("v1/bias/presets"));
    return {
      example: { words: writeWords(words), to, models: writeWords(model.served) },
      presets: { Axes: axes.map(([name, pairs]) => [name, { pairs: writePairs(pairs), to: "" }]) },
    };
  },

  fields: (model) =>
    row(
      areaField("words", "Words to follow", { rows: 3 }),
      wordField("to", "Their likeness to", model, { required: false }),
      areaField("pairs", "Or their place on pairs", { rows: 3, required: false }),
      areaField("models", "Models, in order", { rows: 3, required: false }),
      submitButton("Follow"),
    ),

  cards: [{ name: "trend", answer }],
};

async function answer(values, api) {
  const [models, pairs, to] = [readWords(values.models), readPairs(values.pairs), values.to.trim()];
  if (!to && !pairs.length)
    return {
      title: "Nothing to follow yet",
      body: hint("Give a word to be like, or the pairs of an axis."),
    };
  const body = {
    words: readWords(values.words),
    ...(to ? { to } : { pairs }),
    ...(models.length && { models }),
  };
  const trend = await api.of(null).post("v1/trend", body);
  if (!trend.series.length)
    return { title: "No word to follow", body: missingWords(trend.missing) };
  const [positive, negative] = trend.ends ?? [];
  const chart = lineChart({
    description: "Each word’s score in each model",
    titles: [
      null,
      to
        ? `cosine with ${isolated(to)}`
        : `← ${isolated(negative)}     cosine     ${isolated(positive)} →`,
    ],
    steps: trend.models,
    series: trend.series.map((one) => ({
      name: one.word,
      points: one.points.map((point) => ({ ...point, value: point.score })),
    })),
    show: score,
  });
  const cell = (point) => [
    score(point.score),
    point.interval && h("p.note", {}, span(point.interval)),
  ];
  const columnOf = (one) => ({
    title: word(one.word),
    numeric: true,
    cell: (at) => cell(one.points[at]),
  });
  const modelColumn = { title: "Model", cell: (at) => word(trend.models[at]) };
  return {
    title: [
      to
        ? ["Likeness to ", h("em", {}, word(to))]
        : ["Between ", joined([positive, negative].map(word), " and ")],
      `, in ${counted(trend.models.length, "model")}`,
    ],
    body: [
      missingWords(trend.missing),
      to &&
        pairs.length > 0 &&
        h("p.warning", {}, "The pairs are not used. Empty “Their likeness to” to follow them."),
      chart,
      hint(
        "Bars are 95% intervals, where a model has replicates. A gap is a model that lacks the word.",
      ),
      table("Scores", [modelColumn, ...trend.series.map(columnOf)], [...trend.models.keys()]),
    ],
    records: trend.series.flatMap(({ word, points }) =>
      points.map(({ model, score, interval, count }) => ({
        word,
        model,
        score,
        ...bounds(interval),
        count,
      })),
    ),
  };
}
