// The Sentiment page: a classifier's probabilities, and the words that affect them.

import { SHARES, barChart } from "../charts/ranking.js";
import { h, word } from "../dom.js";
import { knownAmong, ownWords } from "../examples.js";
import { percent, rough, signed } from "../format.js";
import { columns, located, marked, table, verdict } from "../components/answers.js";
import { areaField, partField, row } from "../components/form.js";
import { hint, missingPart } from "../components/notices.js";
import { APPEARS, partsCalled } from "../model-parts.js";

const EXAMPLES = {
  Mixed: "The plot is dull, but the acting is wonderful and the music is superb.",
  Negated: "It is not a good film.",
  Faint: "Pleasant enough, though far too long.",
};
const CAUTIONS = {
  unfamiliar: "The classifier read under half of the words, so doubt its answer.",
  unsure: "The classifier is unsure: another answer may well be right.",
};
const MAX_LABELS = 12;
const MAX_EFFECTS = 8;
// In log-odds. Smaller effects than this are never shaded in full.
const STRONG_EFFECT = 1;

const classifiers = (info) => partsCalled(info, "classifier", "sentiment");

export default {
  id: "sentiment",
  title: "Sentiment",
  titleFor({ info }) {
    const all = [...classifiers(info).values()];
    return all.some(({ sentiment }) => sentiment === false) ? "Classify" : null;
  },
  purpose: "What the model’s classifier makes of a text as you type, and the words that moved it.",
  shares: ["text"],
  ofModel: ["classifier"],

  lacking: ({ info }) =>
    !classifiers(info).size &&
    missingPart(
      "This model has no classifier",
      `${APPEARS} This adds the general English sentiment classifier; with --data it learns your own labels instead.`,
      "nearword train-classifier DIR",
    ),

  async prepare(model) {
    const isEnglish = (await knownAmong(model.api, ["good"]))("good");
    const text = isEnglish ? EXAMPLES.Mixed : (await ownWords(model, 8)).join(" ");

    const tries = isEnglish
      ? Object.entries(EXAMPLES).map(([name, one]) => [name, { text: one }])
      : [];
    return { example: { text }, presets: { Try: tries } };
  },

  fields({ info }) {
    const all = classifiers(info);
    return row(
      areaField("text", "Text", { rows: 3, live: true }),
      [...all.values()].some(({ pairs }) => pairs) &&
        areaField("second", "Second text, for a classifier of pairs", {
          rows: 3,
          live: true,
          required: false,
        }),
      partField("classifier", "Classifier", [...all.keys()]),
    );
  },

  cards: [{ name: "sentiment", fieldOf: { texts: "text", text_pairs: "second" }, answer }],
};

async function answer({ text, second = "", ...values }, api, { info }) {
  const classifier = values.classifier || [...classifiers(info).keys()][0];
  const paired = classifiers(info).get(classifier)?.pairs && { text_pairs: [second] };
  const ask = (explain) =>
    api.post("v1/classify", {
      texts: [text],
      ...paired,
      classifier,
      explain,
    });
  const found = await ask(!paired).catch((error) =>
    error.code === "too_large" ? ask(false) : Promise.reject(error),
  );
  const [prediction] = found.predictions;
  if (!prediction.coverage)
    return { title: "No opinion", body: hint("The classifier knows no word of this text, or it is in another language.") };
  const labels = found.labels.map((label) => ({
    label,
    probability: prediction.probabilities[label],
  }));
  const drawn =
    labels.length > MAX_LABELS
      ? labels.toSorted((a, b) => b.probability - a.probability).slice(0, MAX_LABELS)
      : labels;
  const chart = barChart({
    description: `The probabilities: ${drawn.map((row) => `${row.label} ${percent(row.probability)}`).join(", ")}`,
    title: "probability",
    rows: drawn.map((row) => ({
      word: row.label,
      value: row.probability,
      faint: row.label !== prediction.name,
    })),
    show: percent,
    ...SHARES,
  });
  const sides =
    prediction.sentiment &&
    `Between positive and negative, it is ${percent(prediction.positive)} positive. `;
  const unknown =
    prediction.coverage < 1 && ` The model knows ${percent(prediction.coverage)} of the words.`;
  return {
    title: ["Most likely ", h("em", {}, word(prediction.sentiment ?? prediction.name))],
    warnings: [CAUTIONS[prediction.caution]],
    body: [
      verdict(
        sides,
        prediction.sentiment
          ? ["The likeliest single grade is ", word(prediction.name), ", at "]
          : "Its probability is ",
        `${percent(prediction.probabilities[prediction.name])}.`,
        unknown,
      ),
      columns(
        [
          h("h3", {}, "Probabilities"),
          chart,
          drawn.length < labels.length &&
            hint(`The likeliest ${MAX_LABELS}. The CSV has them all.`),
          h("p.note", {}, `Trained on: ${found.trained_on}.`),
          hint(tierAdvice(found.tier, prediction)),
        ],
        effects(text, prediction),
      ),
    ],
    records: [
      ...labels.map((row) => ({ kind: "probability", name: row.label, value: row.probability })),
      ...(prediction.words ?? []).map((row) => ({
        kind: "effect",
        name: row.word,
        value: row.effect,
      })),
    ],
  };
}

/** Which kind of classifier answered, and how to get a better one. */
function tierAdvice(tier, { sentiment }) {
  if (tier === "accurate") return "The accurate tier answered: a transformer.";
  const taught = tier === "taught" ? ", taught by a transformer" : "";
  const command = sentiment
    ? "nearword train-classifier DIR --overwrite"
    : "nearword train-classifier DIR --data PATH --encoder NAME --overwrite";
  return `The light tier answered${taught}. \`${command}\` gives a transformer, which is more accurate and slower.`;
}

function effects(text, { words, sentiment, positive, name }) {
  const heading = h("h3", {}, "The words that moved it");
  if (!words)
    return [heading, hint("They are given for a single text of a few hundred words at most.")];
  const strongest = words
    .toSorted((a, b) => Math.abs(b.effect) - Math.abs(a.effect))
    .slice(0, MAX_EFFECTS);
  const full = Math.max(STRONG_EFFECT, Math.abs(strongest[0]?.effect ?? 0));
  const shade = (typed, { effect }) =>
    h(
      effect < 0 ? "span.shaded.against" : "span.shaded",
      { "--share": Math.abs(effect) / full, title: rough(effect) },
      typed,
    );
  const ends = sentiment ? ["positive", "negative"] : ["higher labels", "lower labels"];
  const [towards, away] = positive == null ? [name, `not ${name}`] : ends;
  const columnsOfTable = [
    { title: "Word", cell: (row) => word(row.word) },
    { title: "Towards", cell: (row) => shade(row.effect < 0 ? away : towards, row) },
    { title: "Log-odds", numeric: true, cell: (row) => signed(row.effect) },
  ];
  return [
    heading,
    h("p.reading", { dir: "auto" }, marked(text, located(text, words), shade)),
    table("Effects", columnsOfTable, strongest),
    hint("A word’s effect is what the log-odds lose when it is left out."),
  ];
}
