// The Map page: words laid out in two dimensions.

import { address, amended, go } from "../address.js";
import { sideTowards } from "../charts/labels.js";
import { zoomableMap } from "../charts/map.js";
import { h, joined, word } from "../dom.js";
import { WELL_KNOWN, knownAmong, sharesDirection } from "../examples.js";
import { count, counted, percent, rough } from "../format.js";
import { areaField, choiceField, numberField, row, submitButton } from "../components/form.js";
import { amendLink } from "../components/links.js";
import { didYouMean, hint, warning } from "../components/notices.js";
import { unknownWords } from "../components/omissions.js";
import { wordField } from "../components/word-field.js";
import { readPairs, readWords, writePairs, writeWords } from "../wordlists.js";
import { MAP_PRESETS } from "./map-presets.js";

const COMMONEST = [1000, 3000];
const MAX_COMMONEST = 5000;
const MIN_FOR_PRESET = 4;
const CROWD = 150;
const HIGHLIGHTED = 8;
const BLANK = { words: "", pairs: "", commonest: "0", method: "pca" };
const METHODS = [
  ["tsne", "Neighbours (t-SNE)"],
  ["pca", "Directions (PCA)"],
  ["mds", "Distances (MDS)"],
];

export default {
  id: "map",
  title: "Map",
  purpose: "Your own words or the commonest ones, laid out in two dimensions.",
  defaults: BLANK,
  ofModel: ["find"],
  // A word that was found on one map would be added to the next.
  forgets: (was, now) =>
    was.find === now.find &&
    ["words", "pairs", "commonest"].some((name) => was[name] !== now[name]) && { find: null },

  async prepare({ api, info }) {
    const lists = Object.entries(MAP_PRESETS);
    const all = lists.flatMap(([, list]) => Object.values(list).flat(2));
    const isKnown = await knownAmong(api, all, WELL_KNOWN);
    async function presetOf([name, list]) {
      const words = list.words?.filter(isKnown) ?? [];
      const pairs = list.pairs?.filter((pair) => pair.every(isKnown)) ?? [];
      if (words.length + pairs.length < MIN_FOR_PRESET) return [];
      if (pairs.length && !(await sharesDirection(api, pairs))) return [];
      return [[name, { ...BLANK, words: writeWords(words), pairs: writePairs(pairs), find: null }]];
    }
    const known = (await Promise.all(lists.map(presetOf))).flat();
    const sizes = new Set(COMMONEST.map((size) => Math.min(size, info.words)));
    const common = [...sizes].map((size) => [
      `${count(size)} commonest`,
      { ...BLANK, commonest: String(size), method: "tsne", find: null },
    ]);
    return { example: common[0][1], presets: { Presets: [...common, ...known] } };
  },

  fields: (model) =>
    row(
      areaField("words", "Words", { rows: 2, required: false }),
      areaField("pairs", "Pairs to join, one a line", { rows: 2, required: false }),
      numberField("commonest", "Commonest", 0, MAX_COMMONEST),
      choiceField("method", "Layout keeps", METHODS),
      wordField("find", "Find a word", model, { required: false }),
      submitButton("Draw"),
    ),

  cards: [{ name: "map", fieldOf: { word: "find" }, waiting: "Laying out the words…", answer }],
};

async function answer(values, api) {
  const [words, pairs] = [readWords(values.words), readPairs(values.pairs)];
  const settings = { pairs, commonest: Number(values.commonest), method: values.method };
  const lay = (...more) => api.post("v1/layout", { words: [...words, ...more], ...settings });
  const { word: sought, suggestions } = await lookUp(api, values.find);
  const typed = new Set([...words, ...pairs.flat()]);
  let layout = await lay();
  const omitted = [unknownWords(layout.missing, { of: typed.size })];
  if (!layout.points.length) return { title: "Nothing to map", omitted };
  let spelt = sought && (await bySpelling(api, layout.points, typed));
  const isAdded = sought && !spelt.has(sought);
  if (isAdded) {
    layout = await lay(sought);
    spelt = await bySpelling(api, layout.points, typed);
  }
  const target = sought && spelt.get(sought);
  const near = target ? await nearestHere(api, sought, spelt) : [];
  const named = new Map(layout.points.map((point) => [point.word, point]));
  const lines = layout.pairs.map((pair) => pair.map((end) => named.get(end)));
  const isCrowded = layout.points.length > CROWD;
  const map = zoomableMap({
    points: styled(layout.points, {
      lines,
      target,
      near,
      own: settings.commonest ? typed : new Set(),
    }),
    lines,
    start:
      target && isCrowded ? { ...target, zoom: Math.sqrt(layout.points.length / CROWD) } : null,
    // Its long distances mean little, so t-SNE may be stretched to fill the frame.
    square: layout.method !== "tsne",
    onPick: (picked) => go(amended({ find: picked })),
  });
  const link = (other) => amendLink({ find: other.word }, word(other.word));
  return {
    title: `A map of ${counted(layout.points.length, "word")}`,
    omitted,
    body: [
      sought === null &&
        warning(
          word(values.find),
          " is not in the vocabulary.",
          didYouMean(suggestions, (find) => ({ find })),
        ),
      isAdded && warning(word(sought), " was not on this map, so it has been added."),
      target &&
        h(
          "p",
          {},
          "Truly nearest to ",
          h("strong", {}, word(target.word)),
          ", of those here: ",
          joined(near.map(link)),
          ". ",
          h("a.chip", { href: address("word", { word: target.word }) }, "Open in Word"),
        ),
      map,
      hint(
        `${caption(layout)} Drag to move, scroll to zoom, and click a word to see its true neighbours.`,
      ),
    ],
    records: layout.points,
  };
}

/** The model's spelling of `typed` as `word`, which is null if it has none. */
async function lookUp(api, typed) {
  if (!typed?.trim()) return {};
  try {
    const { word, composed } = await api.get("v1/neighbors", { word: typed, k: 1 });
    return { word: composed.length ? null : word, suggestions: [] };
  } catch (error) {
    if (error.code !== "unknown_word") throw error;
    return { word: null, suggestions: error.suggestions ?? [] };
  }
}

/** A point is named as it was typed. This finds it by the model's own spelling. */
async function bySpelling(api, points, typed) {
  const words = points.map((point) => point.word).filter((one) => typed.has(one));
  const found = words.length && (await api.post("v1/neighbors", { words, k: 1, max_rank: 2 }));
  const spelling = new Map(words.map((one, at) => [one, found.results[at].word]));
  return new Map(points.map((point) => [spelling.get(point.word) ?? point.word, point]));
}

async function nearestHere(api, sought, spelt) {
  const body = { words: [sought], among: [...spelt.keys()], k: HIGHLIGHTED };
  const [{ neighbors }] = (await api.post("v1/neighbors", body)).results;
  return neighbors.map((other) => spelt.get(other.word));
}

/** In the order of their claim to a label: the word found, its neighbours, the user's own, the rest. */
function styled(points, { lines, target, near, own }) {
  const end = (point, other, series) => [
    point,
    { series, side: sideTowards(point.x - other.x, point.y - other.y) },
  ];
  const ends = new Map(
    lines.flatMap(([first, second]) => [end(first, second, 0), end(second, first, 1)]),
  );
  const usual = points.length > CROWD ? { size: 5, fontSize: 12, opacity: 0.45 } : {};
  const isOwn = (point) => own.has(point.word);
  const others = points.filter((point) => point !== target && !near.includes(point));
  return [
    ...(target ? [{ ...target, series: 1, size: 15, fontSize: 16, bold: true }] : []),
    ...near.map((point) => ({ ...point, series: 2, bold: true })),
    ...others
      .filter(isOwn)
      .map((point) => ({ ...point, series: 3, size: 11, bold: true, ...ends.get(point) })),
    ...others
      .filter((point) => !isOwn(point))
      .map((point) => ({ ...point, ...usual, ...ends.get(point) })),
  ];
}

function caption({ explained_variance: variance, stress, neighbors_kept: kept }) {
  if (variance != null) return `This plane keeps ${percent(variance)} of the words’ variance.`;
  if (stress != null)
    return `The stress is ${rough(stress)}: 0 is faithful, and above 0.2 is poor.`;
  if (kept == null) return "";
  return `${percent(kept)} of each word’s ten nearest stay its nearest here. Long distances mean little.`;
}
