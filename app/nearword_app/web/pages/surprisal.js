// The Surprisal page: each token's surprisal, and the likeliest next tokens.

import { barChart } from "../charts/ranking.js";
import { h, word } from "../dom.js";
import { knownAmong, ownWords } from "../examples.js";
import { finePercent, rough } from "../format.js";
import { partsCalled } from "../model-parts.js";
import { columns, table, verdict } from "../components/answers.js";
import { areaField, choiceField, row } from "../components/form.js";
import { hint, missingPart } from "../components/notices.js";

const EXAMPLE = "The old man took the boat to the other side of the";
const END = "</s>";
const MOST_DRAWN = 40;
// In bits: a one in a million chance.
const FULL_SHADE = 20;

async function languageModels({ api, info }) {
  const { causal_model: pretrained, installed } = await api.of(null).get("v1/neural");
  const stored = [...partsCalled(info, "lm", "word").keys()];
  return [
    ...stored.map((name) => [name, name]),
    ...(pretrained && installed ? [["pretrained", pretrained]] : []),
  ];
}

export default {
  id: "surprisal",
  title: "Surprisal",
  purpose: "How unexpected each word is to a language model, and what it expects next.",

  lacking: async (model) =>
    !(await languageModels(model)).length &&
    missingPart(
      "There is no language model",
      "Train one on your text with the first command, or serve a pretrained one with the second.",
      "nearword train-lm DIR --data PATH",
      "nearword serve DIR --causal-model distilbert/distilgpt2",
    ),

  async prepare(model) {
    const choices = await languageModels(model);
    const [[lm]] = choices;
    const isEnglish = lm === "pretrained" || (await knownAmong(model.api, ["the"]))("the");
    return {
      example: { text: isEnglish ? EXAMPLE : (await ownWords(model, 8)).join(" "), lm },
      choices,
    };
  },

  fields: (_, { choices }) =>
    row(
      areaField("text", "Text", { rows: 3, live: true }),
      choices.length > 1 && choiceField("lm", "Language model", choices),
    ),

  cards: [{ name: "surprisal", waiting: "Asking the language model…", answer }],
};

async function answer({ text, lm }, api) {
  const chosen = { lm: lm || undefined };
  const [scored, next] = await Promise.all([
    api.post("v1/lm/score", { texts: [text], ...chosen }),
    api.post("v1/lm/next", { text, k: 6, ...chosen }),
  ]);
  const [{ tokens, perplexity }] = scored.results;
  if (!tokens.length) return { title: "Nothing to score", body: hint("The text has no word.") };
  const shown = (token) => (token === END ? "↵" : token);
  const shade = ({ token, surprisal, known }) => [
    h(
      `span.shaded.against${known ? "" : ".unknown"}`,
      { "--share": Math.min(1, surprisal / FULL_SHADE), title: `${rough(surprisal)} bits` },
      shown(token),
    ),
    token === END ? "\n" : scored.unit === "word" && " ",
  ];
  const chart = barChart({
    description: "Each token’s surprisal",
    title: "surprisal, in bits",
    rows: tokens.slice(0, MOST_DRAWN).map(({ token, surprisal, known }) => ({
      word: shown(token),
      value: surprisal,
      series: 1,
      faint: !known,
    })),
    show: rough,
  });
  const expected = table(
    "Next tokens",
    [
      {
        title: "What comes next",
        cell: (row) => word(row.token === END ? "↵ the line ends" : row.token),
      },
      { title: "Probability", numeric: true, cell: (row) => finePercent(row.probability) },
    ],
    next.tokens,
  );
  const most = tokens.reduce((a, b) => (b.surprisal > a.surprisal ? b : a));
  return {
    title: `Perplexity ${rough(perplexity)}`,
    body: [
      verdict(
        "The most surprising is ",
        most.token === END ? "the end of a line" : h("strong", {}, word(most.token)),
        `, at ${rough(most.surprisal)} bits.`,
      ),
      h("p.reading", { dir: "auto" }, tokens.map(shade)),
      tokens.some(({ known }) => !known) &&
        hint("A word in italics is unknown, and is scored as any unknown word would be."),
      columns(
        [
          chart,
          tokens.length > MOST_DRAWN &&
            hint(`The first ${MOST_DRAWN} tokens. The CSV has them all.`),
        ],
        expected,
      ),
      h("p.note", {}, `${lm === "pretrained" ? "By" : "Trained on:"} ${scored.trained_on}.`),
    ],
    records: tokens,
  };
}
