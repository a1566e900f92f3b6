// The Association by group page: WEAT's association in each group or period of one model.

import { lineChart } from "../charts/lines.js";
import { dotChart } from "../charts/ranking.js";
import { h, word } from "../dom.js";
import { bounds, count, describedSpan, rough, signed, span } from "../format.js";
import { columns, figures, table } from "../components/answers.js";
import { row, submitButton } from "../components/form.js";
import { hint } from "../components/notices.js";
import {
  aboutDesign,
  designFields,
  designOptions,
  groupPage,
  openingColumn,
} from "./group-design.js";
import weat, { listFields, question, readLists, unknownByList } from "./weat.js";

export default {
  ...groupPage,
  id: "group-weat",
  title: "Association by group",
  purpose: "WEAT in each group or period, and whether they differ.",

  async prepare(model) {
    const [{ example, presets }, on] = await Promise.all([
      weat.prepare(model),
      openingColumn(model),
    ]);
    return { example: { ...example, on }, presets };
  },

  fields: (model) => [
    row(listFields(), submitButton("Test")),
    designFields(model, { hasControls: false }),
  ],

  cards: [
    { name: "group-weat", fieldOf: { by: "on" }, waiting: "Reading the words’ uses…", answer },
  ],
};

async function answer(values, api) {
  const lists = readLists(values);
  const found = await api.post("v1/bias/weat", {
    ...lists,
    by: values.on,
    ...designOptions(values),
  });
  const [test] = found.tests;
  const groups = found.groups.map((one) => ({ ...one, effect: found.effect_sizes[one.group] }));
  const isScored = groups.some((one) => one.score != null);
  return {
    title: [question(found, lists), ", by ", word(found.by), "?"],
    verdict: found.verdict,
    about: aboutDesign(
      found,
      values,
      groups.map((one) => one.group),
    ),
    warnings: found.warnings,
    omitted: unknownByList(found, lists),
    body: [
      test.difference != null &&
        figures([
          [
            word(groups.find((one) => one.group !== found.reference).group),
            " − ",
            word(found.reference),
          ],
          signed(test.difference),
          describedSpan(test.interval),
        ]),
      isScored && columns(groupChart(groups, found.by, values), groupTable(groups, found.by)),
      hint(
        "The association is X’s mean leaning towards A, less Y’s. Noise shrinks a small group’s " +
          "effect size, so compare the associations. Bars are 95% intervals.",
      ),
    ],
    records: groups.map(({ group, score, interval, effect, uses }) => ({
      ...{ group, association: score, ...bounds(interval) },
      ...{ effect_size: effect, uses, p_value: test.p_value },
    })),
  };
}

function groupChart(groups, by, { period, breaks }) {
  const points = groups.map((one) => ({
    word: one.group,
    value: one.score,
    interval: one.interval,
  }));
  const shared = { description: `The association, by ${by}`, show: signed };
  if (!period && !breaks) {
    const rows = points.filter((point) => point.value != null);
    return dotChart({ ...shared, title: "association", rows });
  }
  return lineChart({
    ...shared,
    titles: [null, "association"],
    steps: groups.map((one) => one.group),
    series: [{ name: "association", points }],
  });
}

const groupTable = (groups, by) =>
  table(
    "Associations",
    [
      { title: by, cell: (one) => word(one.group) },
      { title: "Association", numeric: true, cell: (one) => signed(one.score) },
      { title: "95% interval", numeric: true, roomy: true, cell: (one) => span(one.interval) },
      { title: "Effect size", numeric: true, cell: (one) => rough(one.effect) },
      { title: "Uses", numeric: true, cell: (one) => count(one.uses) },
    ],
    groups,
  );
