// The Word page: a word's neighbours, as a list and a graph.

import { amended, go, here } from "../address.js";
import { neighborGraph } from "../charts/graph.js";
import { h, word } from "../dom.js";
import { startingWords } from "../examples.js";
import { count, score } from "../format.js";
import { columns, meter, table } from "../components/answers.js";
import { numberField, row, submitButton } from "../components/form.js";
import { composedWords, hint, replicatesHint } from "../components/notices.js";
import { rankField, ranked } from "../components/rank-field.js";
import { wordField } from "../components/word-field.js";
import { evidenceCard } from "./evidence.js";

const MOST_NEIGHBORS = 200;
const MOST_IN_GRAPH = 30;

const walkTo = (next) => amended({ word: next, with: null });

export default {
  id: "word",
  title: "Word",
  purpose: "A word’s nearest neighbours, how sure each one is, and the text behind it.",
  defaults: { k: "12" },
  forgets: { with: null },

  async prepare(model) {
    const words = await startingWords(model, 6);
    return {
      example: { word: words[0] },
      presets: { Try: words.map((one) => [one, { word: one, with: null }]) },
    };
  },

  fields: (model) =>
    row(
      wordField("word", "Word", model),
      numberField("k", "Neighbours", 1, MOST_NEIGHBORS),
      rankField(),
      submitButton("Search"),
    ),

  cards: [
    { name: "neighbors", uses: ["word", "k", "max_rank"], answer: neighborsAnswer },
    evidenceCard,
  ],
};

async function neighborsAnswer(values, api, { info }) {
  const stability = Boolean(info.parts.replicates);
  const found = await api.get("v1/neighbors", {
    word: values.word,
    k: values.k,
    stability,
    ...ranked(values),
  });
  const title = ["Nearest to ", word(found.word)];
  if (!found.neighbors.length) return { title, body: hint("There is no other word to list.") };
  const drawn = found.neighbors.slice(0, MOST_IN_GRAPH);
  const words = drawn.map((neighbor) => neighbor.word);
  const around = await api.post("v1/neighbors", { words, among: words, k: 5 });
  const list = [
    neighborTable(found, stability),
    stability &&
      hint("Stability: of the models trained on resampled documents, how many also list the word."),
    replicatesHint(info, "each neighbour’s stability"),
  ];
  const graph = [
    neighborGraph({ ...found, neighbors: drawn }, around.results, (next) => go(walkTo(next))),
    hint(
      "Nearer the centre is more alike. A blue line joins each to its own nearest." +
        (stability ? " A hollow dot is listed by under half of the models." : ""),
    ),
  ];
  return {
    title,
    body: [composedWords(found.composed), columns(list, graph)],
    records: found.neighbors,
  };
}

function neighborTable({ word: centre, neighbors }, hasStability) {
  function openEvidence(other) {
    if (here().params.with !== other) go(amended({ with: other }));
    const card = document.getElementById(`card-${evidenceCard.name}`);
    card.focus({ preventScroll: true });
    card.scrollIntoView();
  }
  const walk = ({ word: next }) => h("a", { href: walkTo(next) }, word(next));
  const why = ({ word: other }) =>
    h(
      "button.small",
      { "aria-label": `Why ${other} is near ${centre}`, onclick: () => openEvidence(other) },
      "Why",
    );
  const agreement = ({ stability, n }) =>
    stability == null ? "–" : meter(stability, `${Math.round(stability * n)}/${n}`);
  return table(
    "Neighbours",
    [
      { title: "Word", cell: walk },
      { title: "Cosine", numeric: true, cell: (neighbor) => score(neighbor.score) },
      neighbors[0].count != null && {
        title: "Count",
        numeric: true,
        cell: (neighbor) => count(neighbor.count),
      },
      hasStability && { title: "Stability", numeric: true, cell: agreement },
      { title: h("span.unseen", {}, "Evidence"), numeric: true, cell: why },
    ],
    neighbors,
  );
}
