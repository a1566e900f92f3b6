// Opening examples. English ones are preferred where the model knows them; any model gets its own.

const STRIKING = "music king science river love language movie doctor water good".split(" ");
// The commonest words of any language are grammar, and their neighbours tell little.
const GRAMMAR = 200;
// An example's words are seen at least this often.
export const WELL_KNOWN = 50;

/** What the model knows of each of `candidates`, such as its `count`, by the word as typed. */
export async function lookUpEach(api, candidates) {
  const words = [...new Set(candidates)];
  const found = await api.post("v1/neighbors", { words, k: 1, max_rank: 2 });
  const missing = new Set(found.missing);
  const answered = words.filter((word) => !missing.has(word));
  const entries = answered.map((word, at) => [word, found.results[at]]);
  return new Map(entries.filter(([, result]) => !result.composed.length));
}

/** A test for the words of `candidates` that the model knows, and has seen `minCount` times. */
export async function knownAmong(api, candidates, minCount = 0) {
  const known = await lookUpEach(api, candidates);
  return (word) => known.has(word) && (known.get(word).count ?? minCount) >= minCount;
}

/** Up to `count` common words of the model's own, the likeliest to mean something first. */
export async function ownWords({ api, info }, count) {
  const skipped = Math.min(GRAMMAR, Math.floor(info.words / 4));
  const { words } = await api.get("v1/words", { k: skipped + 3 * count + 20 });
  const all = words.map(({ word }) => word);
  const plain = all.slice(skipped).filter((word) => /^[\p{L}\p{M}]{2,}$/u.test(word));
  return [...new Set([...plain, ...all])].slice(0, count);
}

/** Words to start from: the familiar ones that the model knows, then its own. */
export async function startingWords(model, count) {
  const familiar = STRIKING.filter(await knownAmong(model.api, STRIKING, WELL_KNOWN));
  const own = familiar.length < count ? await ownWords(model, count) : [];
  return [...new Set([...familiar, ...own])].slice(0, count);
}

/** `word` and its nearest neighbours, `count` in all. */
export async function wordsAround(api, word, count) {
  const { neighbors } = await api.get("v1/neighbors", { word, k: count - 1 });
  return [word, ...neighbors.map((neighbor) => neighbor.word)];
}

/** `count` of `items`, evenly spaced. */
export const spread = (items, count) =>
  items.filter((_, at) => (at * count) % items.length < count);

export const sharesDirection = async (api, pairs) =>
  (await api.post("v1/bias/projection", { words: pairs[0], pairs })).axis_is_sound;

/** The built-in axes that the model can build. Each is whole, so that the answer names any loss. */
export async function knownAxes(api, presets) {
  const isKnown = await knownAmong(api, Object.values(presets.axes).flat(2));
  const known = Object.entries(presets.axes).filter(([, pairs]) =>
    pairs.some((pair) => pair.every(isKnown)),
  );
  const areSound = await Promise.all(known.map(([, pairs]) => sharesDirection(api, pairs)));
  return known.filter((_, at) => areSound[at]);
}

/** The first `count` of `words` that the models called `others` know too, if they know two. */
export async function sharedWords(api, others, words, count) {
  const tests = await Promise.all(others.map((name) => knownAmong(api.of(name), words)));
  const shared = words.filter((word) => tests.every((isKnown) => isKnown(word)));
  return (shared.length > 1 ? shared : words).slice(0, count);
}
