// The Scores by group page: a similarity or a projection in each group or period of one model.

import { h, word } from "../dom.js";
import { ownWords, wordsAround } from "../examples.js";
import { signed, significant, span } from "../format.js";
import { table } from "../components/answers.js";
import { row, submitButton } from "../components/form.js";
import { hint } from "../components/notices.js";
import { writeWords } from "../wordlists.js";
import { designFields, designOptions, groupPage, openingColumn } from "./group-design.js";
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
  const { title, body, records, ...rest } = seriesAnswer(found, values, {
    step: found.by,
    isOrdered: Boolean(values.period),
    note: `Bars are 95% intervals. The independent unit is: ${found.cluster}.`,
  });
  const tests = new Map(found.tests.map((test) => [test.word, test]));
  return {
    ...rest,
    title: [title, ", by ", word(found.by)],
    warnings: [...found.warnings, ...rest.warnings],
    body: [body, tests.size > 0 && testTable(found)],
    records: records.map(({ model: group, ...point }) => {
      const { p_value, adjusted_p_value } = tests.get(point.word);
      return { group, ...point, p_value, adjusted_p_value };
    }),
  };
}

function testTable({ tests, models: groups }) {
  const isPair = groups.length === 2;
  return [
    h("h3", {}, "Do the groups differ?"),
    table(
      "Tests",
      [
        { title: "Word", cell: (test) => word(test.word) },
        isPair && {
          title: [word(groups[1]), " − ", word(groups[0])],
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
      ],
      tests,
    ),
    hint("The adjusted p allows for testing all of these words."),
  ];
}
