// The Scores by group page: a similarity or a projection in each group or period of one model.

import { h, word } from "../dom.js";
import { ownWords, wordsAround } from "../examples.js";
import { signed, significant, span } from "../format.js";
import { table } from "../components/answers.js";
import { row, submitButton } from "../components/form.js";
import { hint } from "../components/notices.js";
import { writeWords } from "../wordlists.js";
import {
  aboutDesign,
  designFields,
  designOptions,
  groupPage,
  openingColumn,
  percentile,
} from "./group-design.js";
import { NO_MEASURE, axisPresets, measureFields, measureOf, seriesAnswer } from "./series.js";

export default {
  ...groupPage,
  id: "group-scores",
  title: "Scores by group",
  purpose: "A likeness or a place on an axis in each group or period, and whether they differ.",
  defaults: { to: "", pairs: "" },

  async prepare(model) {
    const [start] = await ownWords(model, 1);
    const [to, ...words] = await wordsAround(model.api, start, 3);
    return {
      example: { words: writeWords(words), to, on: await openingColumn(model) },
      presets: await axisPresets(model),
    };
  },

  fields: (model) => [
    row(measureFields(model), submitButton("Score")),
    designFields(model, { hasControls: false }),
  ],

  cards: [
    { name: "group-scores", fieldOf: { by: "on" }, waiting: "Reading the words’ uses…", answer },
  ],
};

async function answer(values, api) {
  const measure = measureOf(values);
  if (!measure) return NO_MEASURE;
  const found = await api.post("v1/trend", { ...measure, by: values.on, ...designOptions(values) });
  const scores = Map.groupBy(found.groups, (one) => one.word);
  const withBands = ({ word, points, ...series }) => ({
    ...{ word, ...series },
    points: points.map((point, at) => {
      const { band, doubt } = scores.get(word)?.[at] ?? {};
      return { ...point, control: band, doubt };
    }),
  });
  const trend = { ...found, series: found.series.map(withBands) };
  const { title, body, records, ...rest } = seriesAnswer(trend, values, {
    step: found.by,
    isOrdered: Boolean(values.period || values.breaks),
    note: "Lines are 95% intervals. Shading is where the score would lie if it moved as 90% of equally common words do. A hollow point is unreliable.",
  });
  const tests = new Map(found.tests.map((test) => [test.word, test]));
  return {
    ...rest,
    title: [title, ", by ", word(found.by)],
    about: aboutDesign(found, values, found.models),
    warnings: [...found.warnings, ...rest.warnings],
    body: [body, tests.size > 0 && testTable(found)],
    records: records.map(({ model: group, ...point }) => {
      const { p_value, adjusted_p_value, percentile, exceeds_drift } = tests.get(point.word);
      return { group, ...point, p_value, adjusted_p_value, percentile, exceeds_drift };
    }),
  };
}

function testTable({ tests, models: groups, reference }) {
  const other = groups.find((group) => group !== reference);
  const isPair = groups.length === 2;
  return [
    h("h3", {}, "Do the groups differ?"),
    table(
      "Tests",
      [
        { title: "Word", cell: (test) => word(test.word) },
        isPair && {
          title: [word(other), " − ", word(reference)],
          numeric: true,
          cell: (test) => signed(test.difference),
        },
        isPair && {
          title: "95% interval",
          numeric: true,
          roomy: true,
          cell: (test) => span(test.interval),
        },
        { title: "p", numeric: true, cell: (test) => significant(test.p_value) },
        { title: "Adjusted p", numeric: true, cell: (test) => significant(test.adjusted_p_value) },
        { title: "Strays more than", numeric: true, cell: (test) => percentile(test.percentile) },
      ],
      tests,
    ),
    hint(
      "The adjusted p allows for testing all of these words. The last column is of equally common words.",
    ),
  ];
}
