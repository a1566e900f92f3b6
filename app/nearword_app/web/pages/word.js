// The Word page: a word's neighbours, as a list and a graph.

import { amended, go, here } from "../address.js";
import { neighborGraph } from "../charts/graph.js";
import { h, word } from "../dom.js";
import { knownAmong, startingWords } from "../examples.js";
import { isExpression, replaceTerm, termsOf } from "../expressions.js";
import { bounds, count, score, span } from "../format.js";
import { columns, meter, table } from "../components/answers.js";
import { numberField, row, submitButton } from "../components/form.js";
import { amendLink } from "../components/links.js";
import { composedWords, hint } from "../components/notices.js";
import { unknownWords } from "../components/omissions.js";
import { rankField, ranked } from "../components/rank-field.js";
import { RARE, occurrences, rareWords } from "../components/rare-words.js";
import { wordField } from "../components/word-field.js";
import { evidenceCard } from "./evidence.js";
import { sensesCard } from "./senses.js";
import { synonymsCard } from "./synonyms.js";

const MAX_NEIGHBORS = 200;
const MAX_IN_GRAPH = 30;
// What is being read about one word.
const READING = { with: null, senses: null };

const walkTo = (next) => ({ word: next, ...READING });

export default {
  id: "word",
  title: "Word",
  purpose: "A word’s nearest neighbours, how sure each one is, and the text behind it.",
  defaults: { k: "12" },
  forgets: (was, now) => was.word !== now.word && READING,

  async prepare(model) {
    const words = await startingWords(model, 6);
    return {
      example: { word: words[0] },
      presets: { Try: words.map((one) => [one, walkTo(one)]) },
    };
  },

  fields: (model) =>
    row(
      wordField("word", "Word", model, { help: "Or a phrase, or a sum of words with + and -" }),
      numberField("k", "Neighbours", 1, MAX_NEIGHBORS),
      rankField(),
      submitButton("Search"),
    ),

  cards: [
    {
      name: "neighbors",
      uses: ["word", "k", "max_rank"],
      fieldOf: { query: "word", positive: "word", negative: "word" },
      answer,
    },
    evidenceCard,
    synonymsCard,
    sensesCard,
  ],
};

async function answer(values, api, model) {
  const isSum = await isExpression(model.api, values.word);
  const hasStability = !isSum && model.info.parts.replicates?.count > 1;
  const options = { k: Number(values.k), ...ranked(values) };
  const found = isSum
    ? await search(api, values.word, options)
    : await api.get("v1/neighbors", {
        word: values.word,
        stability: hasStability,
        ...(model.info.parts.replicates && { intervals: true }),
        ...options,
      });
  const title = ["Nearest to ", word(found.word)];
  if (!found.neighbors.length) return { title, body: hint("There is no other word to list.") };
  const drawn = found.neighbors.slice(0, MAX_IN_GRAPH);
  const words = drawn.map((neighbor) => neighbor.word);
  const around = await api.post("v1/neighbors", { words, among: words, k: 5 });
  const list = [
    neighborTable(found, { hasStability, hasEvidence: !isSum }),
    hasStability &&
      hint("Stability: of the models trained on resampled documents, how many also list the word."),
    isSum
      ? hint("The words that you typed are not listed. A phrase counts as the mean of its words.")
      : !hasStability &&
        hint(
          "For each neighbour’s stability, train with `nearword train CORPUS --out DIR --replicates 10`.",
        ),
  ];
  const graph = [
    neighborGraph({ ...found, neighbors: drawn }, around.results, (next) =>
      go(amended(walkTo(next))),
    ),
    hint(
      "Nearer the centre is more alike. A blue line joins each to its own nearest." +
        (hasStability ? " A hollow dot is listed by under half of the models." : "") +
        (drawn.length < found.neighbors.length ? ` It draws the first ${MAX_IN_GRAPH}.` : ""),
    ),
  ];
  const corrected = (typed, other) =>
    walkTo(isSum ? replaceTerm(values.word, typed, other) : other);
  const terms = isSum ? termsOf(values.word) : [values.word];
  const frequency =
    found.count > RARE
      ? h("p.note", {}, occurrences(found.word, found.count), ".")
      : await rareWords(model.api, terms, corrected);
  return {
    title,
    omitted: [unknownWords(found.missing)],
    body: [composedWords(found.composed), frequency, columns(list, graph)],
    records: found.neighbors.map(({ interval, ...one }) => ({ ...one, ...bounds(interval) })),
  };
}

/** The neighbours of a phrase or a sum. Their `word` shows how it was read. */
async function search(api, typed, options) {
  try {
    const found = await api.post("v1/search", { query: typed, ...options });
    const signed = found.terms.map(({ text, sign }) => `${sign.replace("-", "−")} ${text}`);
    return { ...found, word: signed.join(" ").replace(/^\+ /, "") };
  } catch (error) {
    if (error.suggestions?.length) error.remedies = await corrections(api, typed, error);
    throw error;
  }
}

/** Each suggestion in place of the unknown word alone, so that the rest of the sum stays. */
async function corrections(api, typed, { message, suggestions }) {
  const terms = termsOf(typed);
  const isKnown = await knownAmong(api, terms);
  const unknown = terms.filter((one) => !isKnown(one));
  const isNamed = (one) => message.toLowerCase().includes(`'${one.toLowerCase()}'`);
  const wrong = unknown.find(isNamed) ?? unknown[0];
  return wrong && suggestions.map((other) => [other, walkTo(replaceTerm(typed, wrong, other))]);
}

function neighborTable({ word: centre, neighbors }, { hasStability, hasEvidence }) {
  function openEvidence(other) {
    if (here().params.with !== other) go(amended({ with: other }));
    const card = document.getElementById(`card-${evidenceCard.name}`);
    card.focus({ preventScroll: true });
    card.scrollIntoView();
  }
  const walk = ({ word: next }) => amendLink(walkTo(next), word(next));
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
      { title: "Word", cell: (neighbor) => h("span.breakable", {}, walk(neighbor)) },
      { title: "Cosine", numeric: true, cell: (neighbor) => score(neighbor.score) },
      neighbors.some(({ interval }) => interval) && {
        title: "95% interval",
        numeric: true,
        roomy: true,
        cell: (neighbor) => span(neighbor.interval),
      },
      neighbors[0].count != null && {
        title: "Count",
        numeric: true,
        roomy: hasStability,
        cell: (neighbor) => count(neighbor.count),
      },
      hasStability && { title: "Stability", numeric: true, cell: agreement },
      hasEvidence && { title: h("span.unseen", {}, "Evidence"), numeric: true, cell: why },
    ],
    neighbors,
  );
}
