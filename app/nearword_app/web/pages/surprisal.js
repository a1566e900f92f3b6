// The Surprisal page: each token's surprisal, and the likeliest next tokens.

import { barChart } from "../charts/ranking.js";
import { h, word } from "../dom.js";
import { knownAmong, ownWords } from "../examples.js";
import { probability, rough } from "../format.js";
import { APPEARS, partsCalled } from "../model-parts.js";
import { columns, table, verdict } from "../components/answers.js";
import { areaField, choiceField, row } from "../components/form.js";
import { hint, missingPart } from "../components/notices.js";

const EXAMPLE = "The old man took the boat to the other side of the";
const END = "</s>";
const MAX_DRAWN = 40;
// In bits: a one in a million chance.
const FULL_SHADE = 20;

/** The `choices` that can answer, and why the server's pretrained one cannot, if it is `blocked`. */
async function languageModels({ api, info }) {
  const { causal_model: pretrained, installed, install } = await api.of(null).get("v1/neural");
  const stored = [...partsCalled(info, "lm", "word").keys()].map((name) => [name, name]);
  return {
    choices: pretrained && installed ? [...stored, ["pretrained", pretrained]] : stored,
    blocked: pretrained && !installed && `The server cannot run ${pretrained}. ${install}`,
    install,
  };
}

export default {
  id: "surprisal",
  title: "Surprisal",
  purpose: "How unexpected each word is to a language model, and what it expects next.",
  shares: ["text"],
  ofModel: ["lm"],

  async lacking(model) {
    const { choices, blocked, install } = await languageModels(model);
    if (choices.length) return null;
    if (blocked)
      return missingPart("The server lacks the neural extra", `${blocked} Then restart it.`);
    return missingPart(
      "There is no language model",
      `${APPEARS} Or serve a pretrained one, with the second command. ${install ?? ""}`,
      "nearword train-lm DIR --data PATH",
      "nearword serve DIR --causal-model distilbert/distilgpt2",
    );
  },

  async prepare(model) {
    const { choices, blocked } = await languageModels(model);
    const [[lm]] = choices;
    const isEnglish = lm === "pretrained" || (await knownAmong(model.api, ["the"]))("the");
    return {
      example: { text: isEnglish ? EXAMPLE : (await ownWords(model, 8)).join(" "), lm },
      choices,
      blocked,
    };
  },

  fields: (_, { choices, blocked }) => [
    row(
      areaField("text", "Text", { rows: 3, live: true }),
      choices.length > 1 && choiceField("lm", "Language model", choices),
    ),
    blocked && hint(blocked),
  ],

  cards: [
    {
      name: "surprisal",
      fieldOf: { texts: "text" },
      waiting: "Asking the language model…",
      answer,
    },
  ],
};

/** Spaces and line ends are scored too, but are not what a reader means by a surprise. */
const isText = ({ token }) => token !== END && !/^\s+$/.test(token);

/** A token with its own spaces, so that the text still reads, unless only its label can be seen. */
function inReading(token, label) {
  if (token === END) return "↵";
  return token.trim() === label ? token : label;
}

async function answer({ text, lm }, api) {
  const chosen = { lm: lm || undefined };
  const [scored, next] = await Promise.all([
    api.post("v1/lm/score", { texts: [text], ...chosen }),
    api.post("v1/lm/next", { text, k: 6, ...chosen }),
  ]);
  const [{ tokens, perplexity }] = scored.results;
  if (!tokens.length) return { title: "Nothing to score", body: hint("The text has no word.") };
  const shade = ({ token, label, surprisal, known }) => [
    h(
      `span.shaded.against${known ? "" : ".unknown"}`,
      { "--share": Math.min(1, surprisal / FULL_SHADE), title: `${rough(surprisal)} bits` },
      inReading(token, label),
    ),
    token === END ? "\n" : scored.unit === "word" && " ",
  ];
  const chart = barChart({
    description: "Each token’s surprisal",
    title: "surprisal, in bits",
    rows: tokens.slice(0, MAX_DRAWN).map(({ label, surprisal, known }) => ({
      word: label,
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
        cell: (row) => word(row.label),
      },
      { title: "Probability", numeric: true, cell: (row) => probability(row.probability) },
    ],
    next.tokens,
  );
  const [most] = tokens.filter(isText).toSorted((a, b) => b.surprisal - a.surprisal);
  return {
    title: `Perplexity ${rough(perplexity)}`,
    body: [
      most &&
        verdict(
          "The most surprising is ",
          h("strong", {}, word(most.label)),
          `, at ${rough(most.surprisal)} bits.`,
        ),
      h("p.reading", { dir: "auto" }, tokens.map(shade)),
      tokens.some(({ known }) => !known) &&
        hint("A word in italics is unknown, and is scored as any unknown word would be."),
      columns(
        [
          chart,
          tokens.length > MAX_DRAWN &&
            hint(`The first ${MAX_DRAWN} tokens. The CSV has them all.`),
        ],
        expected,
      ),
      h("p.note", {}, `${lm === "pretrained" ? "By" : "Trained on:"} ${scored.trained_on}.`),
    ],
    records: tokens,
  };
}
