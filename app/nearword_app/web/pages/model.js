// The Model page: a model's corpus, settings, loss curve, scores and parts.

import { lineChart } from "../charts/lines.js";
import { commandLine, h, word } from "../dom.js";
import { count, counted, finePercent, rough, score } from "../format.js";
import { partsCalled } from "../model-parts.js";
import { columns, figures, table, verdict } from "../components/answers.js";
import { hint } from "../components/notices.js";

const OPTIONAL_PARTS = [
  ["replicates", "Error bars", "nearword train CORPUS --out DIR --replicates 1"],
  ["text", "Passages", "nearword train CORPUS --out DIR --keep-text"],
  ["classifier.", "Classifiers", "nearword train-classifier DIR --data PATH"],
  ["lm.", "Language models", "nearword train-lm DIR --data PATH"],
  ["tagger.", "Taggers", "nearword train-tagger DIR --encoder dslim/bert-base-NER"],
  [
    "reader.",
    "Readers",
    "nearword train-reader DIR --encoder distilbert/distilbert-base-cased-distilled-squad",
  ],
];

export default {
  id: "model",
  title: "Model",
  purpose: "What it was trained on, how, and how well.",
  cards: [{ name: "info", answer }],
};

async function answer(_, api) {
  const info = await api.get("v1/info");
  const { corpus, training, index } = info;
  const section = (title, content) => [h("h3", {}, title), content];

  return {
    title: word(info.name),
    body: [
      corpus && origin(training),
      figures(
        ["Words", count(info.words), `of ${counted(info.dim, "dimension")}`],
        corpus && [
          "Tokens",
          count(corpus.tokens_read),
          `in ${counted(corpus.documents, "document")}`,
        ],
        [
          "Algorithm",
          info.algorithm,
          training?.seconds != null && `built in ${rough(training.seconds)} s`,
        ],
        ["Index recall", finePercent(index.recall), `of the true ten nearest; ${index.kind} index`],
      ),
      columns(section("Loss", lossCurve(training?.losses ?? [])), [
        section("Scores", scores(info)),
        section("Parts", parts(info)),
      ]),
      columns(section("Settings", facts({ ...info.settings, tokenizer: info.tokenizer })), [
        section(
          "Corpus",
          corpus ? facts(corpus) : hint("The vectors were imported, so their corpus is unknown."),
        ),
        section("Version", facts({ created: info.created, version: info.version })),
      ]),
    ],
    records: flattened(info),
  };
}

const origin = (training) =>
  training?.corpus
    ? verdict("Trained on ", word(training.corpus), ".")
    : hint("This model did not record the name of its corpus.");

function lossCurve(losses) {
  if (!losses.length)
    return hint(
      "There is no loss curve: this model was counted or imported, not trained in epochs.",
    );
  const chart = lineChart({
    description: `The loss in each epoch, from ${score(losses[0])} to ${score(losses.at(-1))}`,
    titles: ["epoch", "mean loss"],
    steps: losses.map((_, at) => String(at + 1)),
    series: [{ name: "loss", points: losses.map((value) => ({ value })) }],
    show: score,
    height: 300,
  });
  return [
    chart,
    hint("It is measured while the vectors change, and is no score of their quality."),
  ];
}

function scores(info) {
  const bySplit = (kind, describe) =>
    [...partsCalled(info, kind)].flatMap(([name, part]) =>
      Object.entries(part.scores ?? {}).map(([split, result]) =>
        describe(`${name}, ${split}`, result, part),
      ),
    );
  const rows = [
    ...(info.training?.scores ?? []).map((one) => [
      one.file,
      score(one.score),
      `required ${one.required}`,
    ]),
    ...bySplit("classifier", (name, one, { labels }) => [
      `${name} accuracy`,
      finePercent(one.accuracy),
      [
        `${count(labels.length)} classes`,
        h("p.note", {}, `the commonest gets ${finePercent(one.majority_baseline)}`),
      ],
    ]),
    ...bySplit("lm", (name, one) => [`${name} perplexity`, rough(one.perplexity)]),
    ...["tagger", "reader"].flatMap((kind) =>
      [...partsCalled(info, kind)].flatMap(([name, { scores }]) =>
        scores?.f1 == null ? [] : [[`${kind} ${name}, F1`, finePercent(scores.f1)]],
      ),
    ),
  ];
  const columnsOfTable = [
    { title: "Test", cell: ([name]) => name },
    { title: "Score", numeric: true, cell: ([, value]) => value },
    { title: "Against", numeric: true, cell: ([, , against]) => against },
  ];
  return [
    rows.length > 0 && table("Scores", columnsOfTable, rows),
    Object.entries(info.parts).map(
      ([name, { trained_on: data }]) => data && h("p.note", {}, `${name} was trained on: ${data}.`),
    ),
    !info.training?.scores?.length &&
      hint(
        "Score the vectors with `nearword evaluate DIR FILE`. Training with `--require FILE=SCORE` records a score here.",
      ),
  ];
}

function parts(info) {
  const state = ([name, , command]) => {
    const own = Object.keys(info.parts).filter((part) => part.startsWith(name));
    if (!own.length) return h("code", {}, commandLine(command));
    const detail =
      name === "replicates"
        ? counted(info.parts.replicates.count, "replicate")
        : own.map((part) => part.slice(name.length)).join(", ");
    return `✓ ${detail || "kept"}`;
  };
  return table(
    "Parts",
    [
      { title: "Part", cell: ([, title]) => title },
      { title: "Present, or how to add it", cell: state },
    ],
    OPTIONAL_PARTS,
  );
}

function facts(fields) {
  const shown = (value) => {
    if (typeof value === "boolean") return value ? "yes" : "no";
    return Number.isInteger(value) ? count(value) : String(value);
  };
  const fact = ({ field, value }) =>
    h(
      "div",
      {},
      h("dt", {}, field.replaceAll("_", " ").replaceAll(".", ": ")),
      h("dd", {}, shown(value)),
    );
  return h("dl.facts", {}, flattened(fields).map(fact));
}

function flattened(fields, prefix = "") {
  return Object.entries(fields).flatMap(([name, value]) => {
    if (value === null) return [];
    return typeof value === "object"
      ? flattened(value, `${prefix}${name}.`)
      : [{ field: prefix + name, value }];
  });
}
