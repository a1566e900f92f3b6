// Opening examples. English ones are preferred where the model knows them; any model gets its own.

const STRIKING = "music king science river love language movie doctor water good".split(" ");
// The commonest words of any language are grammar, and their neighbours tell little.
const GRAMMAR = 200;

/** A test for the words of `candidates` that the model knows. */
export async function knownAmong(api, candidates) {
  const words = [...new Set(candidates)];
  const found = await api.post("v1/neighbors", { words, k: 1, max_rank: 2 });
  const unseen = new Set([...found.missing, ...found.composed]);
  return (word) => !unseen.has(word);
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
  const familiar = STRIKING.filter(await knownAmong(model.api, STRIKING));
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

/** The built-in axes that the model can build. Each is whole, so that the answer names any loss. */
export async function knownAxes(api, presets) {
  const isKnown = await knownAmong(api, Object.values(presets.axes).flat(2));
  const known = Object.entries(presets.axes).filter(([, pairs]) =>
    pairs.some((pair) => pair.every(isKnown)),
  );
  const checks = await Promise.all(
    known.map(([, pairs]) => api.post("v1/bias/projection", { words: pairs[0], pairs })),
  );
  return known.filter((_, at) => checks[at].axis_is_sound);
}

/** The first `count` of `words` that the models called `others` know too, if they know two. */
export async function sharedWords(api, others, words, count) {
  const tests = await Promise.all(others.map((name) => knownAmong(api.of(name), words)));
  const shared = words.filter((word) => tests.every((isKnown) => isKnown(word)));
  return (shared.length > 1 ? shared : words).slice(0, count);
}
