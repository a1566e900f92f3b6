// A card of the Word view: a word's forms and spellings, and other words that may be synonyms.

import { word } from "../dom.js";
import { isExpression } from "../expressions.js";
import { score } from "../format.js";
import { table } from "../components/answers.js";
import { hint } from "../components/notices.js";
import { ranked } from "../components/rank-field.js";

const CANDIDATES = 8;
const KINDS = { form: "Form or spelling", word: "Another word" };

export const synonymsCard = {
  name: "synonyms",
  uses: ["word", "max_rank"],

  async answer(values, api, model) {
    if (await isExpression(model.api, values.word)) return null;
    const request = { words: [values.word], k: CANDIDATES, review: true, ...ranked(values) };
    const [found] = (await api.post("v1/synonyms", request)).results;
    if (!found?.synonyms.length) return null;
    const columns = [
      { title: "Candidate", cell: (one) => word(one.word) },
      { title: "Kind", cell: (one) => KINDS[one.kind] },
      { title: "For search", cell: (one) => (one.safe ? "Safe" : "Review first") },
      { title: "Cosine", numeric: true, roomy: true, cell: (one) => score(one.score) },
    ];
    return {
      title: ["Synonyms of ", word(found.word)],
      body: [
        table("Synonyms", columns, found.synonyms),
        hint("Another word may be an opposite or a rival, so it is never safe without review."),
      ],
      records: found.synonyms,
    };
  },
};
