// The Surprisal page: each word's surprisal, and the likeliest next tokens.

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
const isText = ({ text }) => text !== END && Boolean(text.trim());

/** The tokens gathered into the words that they spell, each with the sum of their surprisals. */
function wordsOf(tokens, unit) {
  const spelt = tokens.map(({ token }) => (token === END ? "\n" : token));
  const segments = new Intl.Segmenter("en", { granularity: "word" }).segment(spelt.join(""));
  const starts = new Set([...segments].map(({ index }) => index));
  const words = [];
  let offset = 0;
  tokens.forEach((token, at) => {
    // An empty token is the beginning of the next one's character.
    if (unit === "word" || (starts.has(offset) && spelt[at - 1] !== "")) words.push([]);
    words.at(-1).push(token);
    offset += spelt[at].length;
  });
  return words.map((pieces) => {
    const text = pieces.map(({ token }) => token).join("");
    return {
      text,
      pieces,
      label: pieces.length > 1 && text.trim() ? text.trim() : pieces[0].label,
      surprisal: pieces.reduce((sum, { surprisal }) => sum + surprisal, 0),
      known: pieces.every(({ known }) => known),
    };
  });
}

async function answer({ text, lm }, api) {
  const chosen = { lm: lm || undefined };
  const [scored, next] = await Promise.all([
    api.post("v1/lm/score", { texts: [text], ...chosen }),
    api.post("v1/lm/next", { text, k: 6, ...chosen }),
  ]);
  const [{ tokens, perplexity }] = scored.results;
  if (!tokens.length) return { title: "Nothing to score", body: hint("The text has no word.") };
  const words = wordsOf(tokens, scored.unit);
  const shade = ({ text: own, surprisal, known }) => [
    h(
      `span.shaded.against${known ? "" : ".unknown"}`,
      { "--share": Math.min(1, surprisal / FULL_SHADE), title: `${rough(surprisal)} bits` },
      own === END ? "↵" : own,
    ),
    own === END ? "\n" : scored.unit === "word" && " ",
  ];
  const chart = barChart({
    description: "Each word’s surprisal",
    title: "surprisal, in bits",
    rows: words.slice(0, MAX_DRAWN).map(({ label, surprisal, known }) => ({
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
  const [most] = words.filter(isText).toSorted((a, b) => b.surprisal - a.surprisal);
  return {
    title: `Perplexity ${rough(perplexity)}`,
    body: [
      most &&
        verdict(
          "The most surprising is ",
          h("strong", {}, word(most.label)),
          `, at ${rough(most.surprisal)} bits.`,
        ),
      h("p.reading", { dir: "auto" }, words.map(shade)),
      tokens.some(({ known }) => !known) &&
        hint("A word in italics is unknown, and is scored as any unknown word would be."),
      columns(
        [
          chart,
          words.length > MAX_DRAWN && hint(`The first ${MAX_DRAWN} words. The CSV has them all.`),
        ],
        expected,
      ),
      h("p.note", {}, `${lm === "pretrained" ? "By" : "Trained on:"} ${scored.trained_on}.`),
    ],
    about: lm === "pretrained" ? { model: scored.trained_on } : { lm },
    records: words.flatMap(({ pieces, label, surprisal }) =>
      pieces.map((piece) => ({ ...piece, word: label, word_surprisal: surprisal })),
    ),
  };
}
