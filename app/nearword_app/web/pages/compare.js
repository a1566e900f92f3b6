// The Compare page: one word in two models, and the words that differ most.

import { address, amended, go } from "../address.js";
import { barChart } from "../charts/ranking.js";
import { slopeChart } from "../charts/slopes.js";
import { h, joined, prose, word } from "../dom.js";
import { sharedWords, startingWords } from "../examples.js";
import { count, counted, rough, score } from "../format.js";
import { checkServed, lackingSecondModel } from "../model-parts.js";
import { columns, figures, table, wordLink } from "../components/answers.js";
import { choiceField, row, submitButton } from "../components/form.js";
import { amendLink } from "../components/links.js";
import { hint, warning } from "../components/notices.js";
import { rankField, ranked } from "../components/rank-field.js";
import { wordField } from "../components/word-field.js";

const NEIGHBORS = 12;
const MAX_DIFFERENT = 12;

const othersThan = ({ name, served }) => served.filter((other) => other !== name);
const otherOf = (values, model) =>
  values.other && values.other !== model.name ? values.other : othersThan(model)[0];
const compareWord = (picked) => go(amended({ word: picked }));

export default {
  id: "compare",
  title: "Side by side",
  purpose: "One word in two models, and a ranking of the words whose use differs most.",
  lacking: lackingSecondModel,

  async prepare(model) {
    const [other] = othersThan(model);
    const words = await sharedWords(model.api, [other], await startingWords(model, 60), 6);
    return {
      example: { word: words[0], other },
      presets: { Try: words.map((one) => [one, { word: one }]) },
    };
  },

  fields: (model) =>
    row(
      wordField("word", "Word", model),
      choiceField(
        "other",
        "Other model",
        othersThan(model).map((name) => [name, name]),
      ),
      rankField(),
      submitButton("Compare"),
    ),

  cards: [
    { name: "compare", answer: sideBySide },
    {
      name: "differences",
      uses: ["other", "max_rank"],
      waiting: "Comparing the common words…",
      answer: differences,
    },
  ],
};

async function sideBySide(values, api, model) {
  const names = [model.name, otherOf(values, model)];
  checkServed(names, model.served, [["Compare with another", { other: null }]]);
  const ask = (name) =>
    api
      .of(name)
      .get("v1/neighbors", { word: values.word, k: NEIGHBORS, ...ranked(values) })
      .catch((error) => {
        error.message = `In ${name}: ${error.message}`;
        throw error;
      });
  const found = await Promise.all(names.map(ask));
  const sides = found.map(({ neighbors }, at) => ({
    name: names[at],
    neighbors,
    words: neighbors.map((one) => one.word),
  }));
  const shared = sides[0].words.filter((one) => sides[1].words.includes(one));
  const columnsOf = ({ name, neighbors }) => [
    {
      title: word(name),
      cell: (at) => neighbors[at] && wordLink(neighbors[at].word, { model: name }),
    },
    { title: "Cosine", numeric: true, cell: (at) => score(neighbors[at]?.score) },
  ];
  const ranks = [...Array(Math.max(...sides.map(({ words }) => words.length))).keys()];
  const chart = slopeChart({
    description: "The two lists, with shared words joined",
    sides,
    onPick: compareWord,
  });
  const comparison = await compared(api, {
    ...{ other: names[1], words: [found[0].word], neighbors: 1 },
    ...ranked(values),
  });
  return {
    title: [h("em", {}, word(found[0].word)), " in ", joined(names.map(word), " and ")],
    verdict: comparison.note ?? comparison.refusal,
    about: { model: names.join(", ") },
    body: [
      distance(comparison),
      columns(chart, table("Neighbours in each model", sides.flatMap(columnsOf), ranks)),
      hint(
        `The two share ${shared.length || "none"} of their ${count(ranks.length)} nearest words. ` +
          "Models of the same text have different neighbours too.",
      ),
    ],
    records: sides.flatMap(({ name, neighbors }) =>
      neighbors.map(({ word, score, count }, at) => ({
        model: name,
        rank: at + 1,
        word,
        score,
        count,
      })),
    ),
  };
}

/** Only a `refusal` for models with too few words in common, such as those of two languages. */
const compared = (api, body) =>
  api
    .post("v1/compare", body)
    .catch((error) =>
      error.code === "invalid_request" ? { refusal: error.message } : Promise.reject(error),
    );

function distance(comparison) {
  const [own] = comparison.words ?? [];
  return (
    own &&
    figures(
      [
        "Distance",
        score(own.distance),
        `the median word’s is ${score(comparison.median_distance)}`,
      ],
      ["Noise", score(own.noise), noiseRemark(own)],
      ["Stands out by", rough(own.score), "standard deviations, at its frequency"],
      own.count_a != null && [
        "Counts",
        `${count(own.count_a)} · ${count(own.count_b)}`,
        "in each model",
      ],
    )
  );
}

const noiseRemark = ({ noise }) =>
  noise == null ? "needs two replicates in each model" : "between replicates; most words exceed it";

async function differences(values, api, model) {
  const found = await compared(api, {
    other: otherOf(values, model),
    k: MAX_DIFFERENT,
    neighbors: 3,
    ...ranked(values),
  });
  const title = "The words that differ most";
  if (found.refusal) return { title, warnings: [found.refusal] };
  const company = (neighbors) => joined(neighbors.map((one) => word(one.word)));
  const list = table(
    "Words that differ most",
    [
      {
        title: "Word",
        cell: (row) =>
          h(
            "span",
            { onclick: () => scrollTo(0, 0) },
            amendLink({ word: row.word }, word(row.word)),
          ),
      },
      { title: word(found.a), cell: (row) => company(row.neighbors_a) },
      { title: word(found.b), cell: (row) => company(row.neighbors_b) },
      { title: "Stands out by", numeric: true, roomy: true, cell: (row) => rough(row.score) },
    ],
    found.words,
  );
  const chart = barChart({
    description: "How far each word stands out",
    title: "standard deviations",
    rows: found.words.map((row) => ({ word: row.word, value: row.score })),
    show: rough,
    onPick: compareWord,
  });
  return {
    title,
    about: { model: `${found.a}, ${found.b}` },
    body: [
      warning(
        prose(found.note),
        " ",
        h("a", { href: address("groups") }, "Groups"),
        " has a test for one model of all the text.",
      ),
      h("div.columns.uneven", {}, h("div", {}, list), h("div", {}, chart)),
      hint(`Of ${counted(found.compared, "word")}, each judged against words of like frequency.`),
    ],
    records: found.words.map(({ neighbors_a, neighbors_b, ...numbers }) => ({
      ...numbers,
      note: found.note,
    })),
  };
}
