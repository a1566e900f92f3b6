// The Context page: the cosines between one word's uses, by a transformer.

import { matrixChart } from "../charts/matrix.js";
import { h, word } from "../dom.js";
import { score } from "../format.js";
import { TRANSFORMER_WAIT, lackingTransformer } from "../model-parts.js";
import { columns, table, verdict } from "../components/answers.js";
import { areaField, field, input, row, submitButton } from "../components/form.js";

const EXAMPLES = {
  bank: [
    "She paid the money into the bank.",
    "The bank refused to give him a loan.",
    "They had a picnic on the bank of the river.",
    "The boat drifted towards the muddy bank.",
  ],
  light: [
    "The bag was light enough to carry.",
    "A feather is very light.",
    "Please turn on the light.",
    "The light from the window woke her.",
  ],
};

export default {
  id: "context",
  title: "In context",
  purpose: "One word in several sentences. A transformer gives each use a vector of its own.",
  lacking: lackingTransformer,

  prepare() {
    const tries = Object.entries(EXAMPLES).map(([one, lines]) => [
      one,
      { word: one, sentences: lines.join("\n") },
    ]);
    return { example: tries[0][1], presets: { Try: tries } };
  },

  fields: () =>
    row(
      field("Word", input("word", { required: true }), { kind: "short" }),
      areaField("sentences", "Sentences that hold it, one on each line"),
      submitButton("Compare"),
    ),

  cards: [{ name: "context", waiting: TRANSFORMER_WAIT, answer }],
};

async function answer(values, api) {
  const sentences = values.sentences
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  const found = await api
    .of(null)
    .post("v1/contextual/similarity", { word: values.word.trim(), sentences });
  const uses = found.uses.map((use, at) => ({ ...use, number: at + 1 }));
  const pairs = uses.flatMap((a, i) =>
    uses.slice(i + 1).map((b) => ({ a, b, score: found.scores[i][b.number - 1] })),
  );
  const ranked = pairs.toSorted((one, other) => other.score - one.score);
  const named = (pair) => `${pair.a.number} and ${pair.b.number} (${score(pair.score)})`;
  const nearest = (use) => {
    const pair = ranked.find(({ a, b }) => a === use || b === use);
    return `${(pair.a === use ? pair.b : pair.a).number} (${score(pair.score)})`;
  };
  const list = table(
    "Uses",
    [
      { title: "Use", cell: (use) => use.number },
      {
        title: "Sentence",
        cell: (use) => h("p", { dir: "auto" }, use.before, h("mark", {}, use.text), use.after),
      },
      { title: "Nearest", numeric: true, cell: nearest },
    ],
    uses,
  );
  const unread = uses.filter((use) => use.cut).map((use) => use.number);
  return {
    title: [`${uses.length} uses of `, word(found.word)],
    about: { model: found.transformer },
    warnings: [
      unread.length > 0 &&
        `In a long sentence the transformer reads only the part around the word. See use ${unread.join(", ")}.`,
    ],
    body: [
      verdict(
        `The closest are ${named(ranked[0])}`,
        ranked.length > 1 && `, and the furthest ${named(ranked.at(-1))}`,
        ".",
      ),
      columns(
        list,
        matrixChart({
          description: "The cosine of each use with each other",
          scores: found.scores,
        }),
      ),
      h(
        "p.note",
        {},
        `Cosines in layer ${found.layer} of ${found.transformer}, which is the server’s own and not this model.`,
      ),
    ],
    records: pairs.map(({ a, b, score }) => ({
      a: sentences[a.sentence],
      b: sentences[b.sentence],
      score,
      use_a: a.number,
      use_b: b.number,
    })),
  };
}
