// The second card of the Word view: why two words are close, or how one is used.

import { h, word } from "../dom.js";
import { isExpression } from "../expressions.js";
import { count, counted, describedSpan, percent, score } from "../format.js";
import { columns, meter, verdict } from "../components/answers.js";
import { amendLink } from "../components/links.js";
import { hint, missingPart } from "../components/notices.js";
import { passageRecords, passages } from "../components/passages.js";
import { ranked } from "../components/rank-field.js";

const PASSAGES = 5;
const PASSAGES_ALONE = 12;
const CONTEXTS = 6;

export const evidenceCard = {
  name: "evidence",
  uses: ["word", "with", "max_rank"],
  fieldOf: { a: "word", b: "with" },

  async answer(values, api, { info, api: unrecorded }) {
    if (await isExpression(unrecorded, values.word)) return null;
    const nearest = await api.get("v1/neighbors", { word: values.word, k: 1, ...ranked(values) });
    const [a, b] = [nearest.word, values.with ?? nearest.neighbors[0]?.word];
    if (!b || nearest.composed.length) return null;
    if (a === b && info.parts.text) return concordance(api, a);
    const similarity = await api.get("v1/similarity", { a, b });
    const title = ["Why ", word(a), " is near ", word(b)];
    const spread = similarity.interval && ` (${describedSpan(similarity.interval)})`;
    const cosine = ["Their cosine is ", h("strong", {}, score(similarity.score)), spread, ". "];
    if (!info.parts.text) return { title, body: [verdict(cosine), withoutText()] };
    const found = await api.get("v1/evidence", { a, b, k: PASSAGES, contexts: CONTEXTS });
    const times = `${found.sampled ? "about " : ""}${counted(found.together, "time")}`;
    const meetings = found.together
      ? `They come within 20 words of each other ${times}.`
      : "They never meet in the text.";
    return {
      title,
      body: [verdict(cosine, meetings), columns(together(found), apart(found))],
      records: [
        ...records(found.passages, null),
        ...found.contexts.flatMap((shared) =>
          records([...shared.passages_a, ...shared.passages_b], shared.word),
        ),
      ],
    };
  },
};

const withoutText = () =>
  missingPart(
    "This model did not keep its text",
    "To read the passages behind a pair, train it again with its text:",
    "nearword train CORPUS --out DIR --keep-text",
  );

async function concordance(api, a) {
  const found = await api.get("v1/evidence", { a, k: PASSAGES_ALONE });
  return {
    title: ["How ", word(a), " is used"],
    body: [
      verdict(
        `${count(found.passages.length)} of its ${counted(found.count_a, "occurrence")}, from all over the text.`,
      ),
      passages(found.passages, found),
    ],
    records: records(found.passages, null),
  };
}

const together = (found) => [
  h("h3", {}, "Where they meet"),
  found.passages.length ? passages(found.passages, found) : hint("No passage holds both."),
  h("p", {}, amendLink({ with: found.a }, "Read ", word(found.a), " on its own")),
];

function apart({ a, b, contexts }) {
  const context = (shared, at) =>
    h(
      "details",
      { open: at === 0 },
      h(
        "summary",
        {},
        word(shared.word),
        meter(shared.contribution / contexts[0].contribution, percent(shared.contribution)),
      ),
      h(
        "p.note",
        {},
        `${counted(shared.count_a, "time")} beside `,
        word(a),
        `, and ${count(shared.count_b)} beside `,
        word(b),
        ".",
      ),
      passages(shared.passages_a, { a, b }),
      passages(shared.passages_b, { a, b }),
    );
  return [
    h("h3", {}, "The company that both keep when apart"),
    contexts.map(context),
    hint(
      contexts.length
        ? "Each word’s share of all that they have in common. Open one to read it."
        : "None was found.",
    ),
  ];
}

const records = (found, context) => passageRecords(found, { shared_context: context });
