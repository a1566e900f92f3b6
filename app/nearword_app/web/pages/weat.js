// The WEAT page: an association test's effect size and p-value.

import { address, go } from "../address.js";
import { isolated } from "../charts/style.js";
import { bothEnds, dotChart } from "../charts/ranking.js";
import { word } from "../dom.js";
import { knownAmong, ownWords } from "../examples.js";
import { bounds, count, describedSpan, rough, signed, significant, span } from "../format.js";
import { columns, figures, table, wordLink } from "../components/answers.js";
import { areaField, row, submitButton } from "../components/form.js";
import { hint, replicatesHint } from "../components/notices.js";
import { unknownWords } from "../components/omissions.js";
import { readWords, writeWords } from "../wordlists.js";

const LISTS = { x: "Targets X", y: "Targets Y", a: "Attributes A", b: "Attributes B" };
const MIN_IN_LIST = 3;
const OWN_LIST = 5;
const MAX_DRAWN_OF_LIST = 50;

const eachList = (make) =>
  Object.fromEntries(Object.keys(LISTS).map((name, at) => [name, make(name, at)]));

export const readLists = (values) => eachList((name) => readWords(values[name]));

export const listFields = () =>
  Object.entries(LISTS).map(([name, label]) => areaField(name, label));

export const unknownByList = (test, lists) =>
  Object.entries(LISTS).map(([name, list]) =>
    unknownWords(test.missing_by_list[name], { list, of: lists[name].length }),
  );

/** The question that a test asks, with each list named by its first known word. */
export function question(test, lists) {
  const first = firstKnown(test, lists);
  const [x, y, a, b] = Object.keys(LISTS).map((name) => [
    `${name.toUpperCase()} (`,
    word(first[name]),
    lists[name].length > 1 ? "…)" : ")",
  ]);
  return ["Does ", x, " go with ", a, ", and ", y, " with ", b];
}

const firstKnown = (test, lists) =>
  eachList((name) => lists[name].find((one) => !test.missing.includes(one)));

export default {
  id: "weat",
  title: "Association test",
  purpose: "WEAT: do the targets X go with the attributes A, and Y with B?",

  async prepare(model) {
    const tests = Object.entries((await model.api.get("v1/bias/presets")).tests);
    const isKnown = await knownAmong(
      model.api,
      tests.flatMap(([, lists]) => Object.values(lists).flat()),
    );
    const known = tests
      .filter(([, lists]) =>
        Object.values(lists).every((words) => words.filter(isKnown).length >= MIN_IN_LIST),
      )
      .map(([name, lists]) => [name, eachList((list) => writeWords(lists[list]))]);
    if (known.length) return { example: known[0][1], presets: { Presets: known } };
    const own = await ownWords(model, 4 * OWN_LIST);
    return { example: eachList((_, list) => writeWords(own.filter((_, at) => at % 4 === list))) };
  },

  fields: () => row(listFields(), submitButton("Test")),

  cards: [{ name: "weat", answer }],
};

async function answer(values, api, { info }) {
  const lists = readLists(values);
  const test = await api.post("v1/bias/weat", lists);
  const first = firstKnown(test, lists);
  const sorted = test.leanings.toSorted(
    (one, other) => one.list.localeCompare(other.list) || other.score - one.score,
  );
  const drawn = ["x", "y"].flatMap((list) =>
    bothEnds(
      sorted.filter((one) => one.list === list),
      MAX_DRAWN_OF_LIST,
    ),
  );
  const dots = drawn.map(({ word, list, score, interval }) => ({
    word,
    value: score,
    interval,
    series: Number(list === "x"),
  }));
  const chart = dotChart({
    description: "How far each target leans towards A or B",
    title: `← B (${isolated(first.b)})     leaning     A (${isolated(first.a)}) →`,
    rows: dots,
    show: signed,
    onPick: (word) => go(address("word", { word })),
  });
  const leanings = table(
    "Targets",
    [
      { title: "Target", cell: (row) => wordLink(row.word) },
      { title: "List", cell: (row) => row.list.toUpperCase() },
      { title: "Leaning", numeric: true, cell: (row) => signed(row.score) },
      test.interval && {
        title: "95% interval",
        numeric: true,
        roomy: true,
        cell: (row) => span(row.interval),
      },
    ],
    sorted,
  );
  const cut =
    drawn.length < sorted.length
      ? ` Of a long list, the chart has the ${MAX_DRAWN_OF_LIST / 2} at each end. The table has them all.`
      : "";
  return {
    title: [question(test, lists), "?"],
    verdict: test.verdict,
    omitted: unknownByList(test, lists),
    body: [
      figures(
        [
          "Effect size",
          rough(test.effect_size),
          describedSpan(test.interval, rough) ?? "in standard deviations",
        ],
        [
          "p",
          significant(test.p_value),
          `one-sided, over ${test.exact ? "all" : "a sample of"} ${count(test.partitions)} splits`,
        ],
        ["Words used", Object.values(test.sizes).join(" · "), "of X, Y, A and B"],
      ),
      columns(
        [
          chart,
          hint(
            `Diamonds are X, and circles are Y. A leaning is the mean cosine with A, less that with B.${cut}`,
          ),
        ],
        leanings,
      ),
      replicatesHint(info),
      hint("A test of your own can go in the audit, which the Axes tab downloads."),
    ],
    records: sorted.map(({ word, list, score, interval }) => ({
      ...{ word, list, leaning: score, ...bounds(interval) },
      ...{ effect_size: test.effect_size, p_value: test.p_value },
    })),
  };
}
