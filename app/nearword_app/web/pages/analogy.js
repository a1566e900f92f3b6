// The Analogy page: the answers, their controls, and the offset as arrows.

import { address, go } from "../address.js";
import { offsetArrows } from "../charts/arrows.js";
import { h, word } from "../dom.js";
import { knownAmong, ownWords, wordsAround } from "../examples.js";
import { percent, score } from "../format.js";
import { columns, table, verdict, wordLink } from "../components/answers.js";
import { choiceField, row, submitButton } from "../components/form.js";
import { composedWords, hint } from "../components/notices.js";
import { rankField, ranked } from "../components/rank-field.js";
import { wordField } from "../components/word-field.js";

const ANSWERS = 5;
const FAMILIAR = [
  "man king woman",
  "France Paris Germany",
  "good better large",
  "he his she",
  "go went come",
  "man actor woman",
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
    const isKnown = await knownAmong(model.api, FAMILIAR.flat());
    const known = FAMILIAR.filter((question) => question.every(isKnown)).slice(0, 4);
    const questions = (known.length ? known : [await ownQuestion(model)]).map(([a, b, c]) => ({
      a,
      b,
      c,
    }));
    const name = ({ a, b, c }) => `${a} : ${b} :: ${c}`;
    return {
      example: questions[0],
      presets: { Try: questions.map((question) => [name(question), question]) },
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

async function ownQuestion(model) {
  const words = await ownWords(model, 3);
  const [a, b = a] = await wordsAround(model.api, words[0], 2);
  return [a, b, words.find((other) => other !== a && other !== b) ?? a];
}

async function answer(values, api) {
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
    body: [
      verdict(conclusion(values, best, found)),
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

function conclusion({ a, b, c }, best, { controls, offset_mattered: mattered }) {
  const lead = h("strong", {}, mattered ? "The offset mattered: " : "The offset did not matter: ");
  if (mattered) {
    return [
      lead,
      "without it you would get ",
      word(controls.only_c.word),
      ", not ",
      word(best),
      ".",
    ];
  }
  return controls.only_c.word === best
    ? [lead, word(best), " is simply the nearest word to ", word(c), "."]
    : [lead, word(b), " + ", word(c), " gives ", word(best), " too, without ", word(a), "."];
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
