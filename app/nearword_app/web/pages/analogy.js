// The Analogy page: the answers, their controls, and the offset as arrows.

import { address, go } from "../address.js";
import { offsetArrows } from "../charts/arrows.js";
import { h, word } from "../dom.js";
import { WELL_KNOWN, knownAmong, ownWords, wordsAround } from "../examples.js";
import { percent, score } from "../format.js";
import { columns, table, wordLink } from "../components/answers.js";
import { choiceField, row, submitButton } from "../components/form.js";
import { composedWords, hint } from "../components/notices.js";
import { rankField, ranked } from "../components/rank-field.js";
import { rareWords } from "../components/rare-words.js";
import { wordField } from "../components/word-field.js";

const ANSWERS = 5;
const OWN_TRIES = 4;
// Each with its answer.
const FAMILIAR = [
  "man king woman queen",
  "France Paris Germany Berlin",
  "good better large larger",
  "he his she her",
  "go went come came",
  "man actor woman actress",
].map((question) => question.split(" "));
const METHODS = [
  ["add", "Add (3CosAdd)"],
  ["mul", "Multiply (3CosMul)"],
];

export default {
  id: "analogy",
  title: "Analogy",
  purpose: "The answer, beside what simpler questions would have given.",
  defaults: { method: "add" },

  async prepare(model) {
    const isKnown = await knownAmong(model.api, FAMILIAR.flat(), WELL_KNOWN);
    const known = FAMILIAR.filter((question) => question.every(isKnown));
    const found = await Promise.all(known.map((question) => solve(model.api, question)));
    const solved = known.filter(([, , , right], at) => isSame(found[at].answers[0]?.word, right));
    const preset = ([a, b, c]) => [`${a} : ${b} :: ${c}`, { a, b, c }];
    return {
      example: preset(solved[0] ?? (await ownQuestion(model)))[1],
      presets: { Try: solved.slice(0, 4).map(preset) },
    };
  },

  fields: (model) =>
    row(
      wordField("a", "This", model),
      wordField("b", "is to this", model),
      wordField("c", "as this is to what?", model),
      choiceField("method", "Method", METHODS),
      rankField(),
      submitButton("Answer"),
    ),

  cards: [{ name: "analogy", answer }],
};

const isSame = (one, other) => one?.toLowerCase() === other.toLowerCase();
const solve = (api, [a, b, c]) => api.get("v1/analogy", { a, b, c, k: 1 });

/** A question of the model's own words: if it can, one whose answer leads back to its third. */
async function ownQuestion(model) {
  const words = await ownWords(model, OWN_TRIES + 2);
  const [a, b = a] = await wordsAround(model.api, words[0], 2);
  const questions = words.filter((c) => c !== a && c !== b).map((c) => [a, b, c]);
  const found = await Promise.all(questions.map((question) => solve(model.api, question)));
  const holds = ([, , c], at) =>
    found[at].offset_mattered && found[at].controls.reversed.word === c;
  return questions.find(holds) ?? questions[0] ?? [a, b, a];
}

async function answer(values, api, model) {
  const { a, b, c, method } = values;
  const found = await api.get("v1/analogy", {
    a,
    b,
    c,
    k: ANSWERS,
    method,
    controls: true,
    ...ranked(values),
  });
  const best = found.answers[0]?.word;
  const title = [
    word(a),
    " is to ",
    word(b),
    " as ",
    word(c),
    " is to ",
    h("em", {}, word(best ?? "?")),
  ];
  if (!best) return { title, body: hint("There is no word to answer with, besides these.") };
  const controls = controlsOf(values, best, found.controls);
  const corrected = (typed, other) => {
    const box = ["a", "b", "c"].find((name) => values[name] === typed);
    return box && { [box]: other };
  };
  const scoreColumn = (title) => ({ title, numeric: true, cell: (row) => score(row.score) });
  const answers = table(
    "Answers",
    [
      { title: "Answer", cell: (row) => wordLink(row.word) },
      scoreColumn(method === "mul" ? "Score" : "Cosine"),
    ],
    found.answers,
  );
  const gives = (row) => [
    wordLink(row.word),
    row.word === best && h("span.badge", {}, "same answer"),
  ];
  const controlTable = table(
    "Controls",
    [
      { title: "Control", cell: (row) => row.question },
      { title: "Gives", cell: gives },
      { ...scoreColumn("Cosine"), roomy: true },
    ],
    controls,
  );
  return {
    title,
    verdict: found.verdict,
    body: [
      await rareWords(model.api, [a, b, c, best], corrected),
      composedWords(found.composed),
      columns([answers, controlTable], await arrows(api, values, found.answers)),
    ],
    records: [
      ...found.answers.map((row) => ({ kind: "answer", ...row })),
      ...controls.map(({ kind, word, score }) => ({ kind, word, score })),
    ],
  };
}

function controlsOf({ a, b, c }, best, controls) {
  const questions = {
    only_c: ["Nearest to ", word(c), " alone"],
    ignore_a: [word(b), " + ", word(c), ", ignoring ", word(a)],
    opposite: ["The offset turned round"],
    unrestricted: ["Letting the question’s words win"],
    reversed: ["Back from ", word(best), ", hoping for ", word(c)],
  };
  return Object.entries(questions).map(([kind, question]) => ({
    kind,
    question,
    ...controls[kind],
  }));
}

async function arrows(api, { a, b, c }, [best]) {
  const layout = await api.post("v1/layout", { words: [a, b, c, best.word] });
  const points = [a, b, c, best.word].map((one) =>
    layout.points.find((point) => point.word === one),
  );
  if (!points.every(Boolean))
    return hint("The arrows need different words from the model’s own text.");
  return [
    offsetArrows(points, (next) => go(address("word", { word: next }))),
    hint(
      "Both arrows are the same offset. The dotted line is the gap from where it lands to the answer. " +
        `This plane keeps ${percent(layout.explained_variance)} of the four words’ variance.`,
    ),
  ];
}
