// The third card of the Word view: a word's uses in the corpus, clustered into senses.

import { h, joined, word } from "../dom.js";
import { isExpression } from "../expressions.js";
import { bounds, count, counted, describedSpan, percent, rough } from "../format.js";
import { TRANSFORMER_WAIT } from "../model-parts.js";
import { columns, verdict, wordLink } from "../components/answers.js";
import { amendChip } from "../components/links.js";
import { hint } from "../components/notices.js";
import { passageRecords, passages } from "../components/passages.js";

export const sensesCard = {
  name: "senses",
  uses: ["word", "senses"],

  async answer(values, api, model) {
    if (!model.info.parts.text || (await isExpression(model.api, values.word))) return null;
    const title = ["Senses of ", word(values.word)];
    const { installed, install } = await model.api.of(null).get("v1/neural");
    if (!installed) return { title, body: hint(install) };
    // Only on request, since the server may first have to download its transformer.
    if (!values.senses) {
      const note = h("span.note", {}, "A transformer reads its uses. ", TRANSFORMER_WAIT);
      return {
        title,
        body: h("p.actions", {}, amendChip({ senses: "yes" }, "Find its senses"), note),
      };
    }
    const found = await api.get("v1/senses", { word: values.word });
    return {
      title,
      body: [
        verdict(
          `${count(found.sampled)} of its ${counted(found.occurrences, "use")} were read, and fall into `,
          h("strong", {}, counted(found.senses.length, "group")),
          found.separation != null && `, with a separation of ${rough(found.separation)} out of 1`,
          ".",
        ),
        columns(...found.senses.map(described)),
        hint(
          `By ${found.transformer}. A group may be a topic or a construction: read its passages.`,
        ),
      ],
      records: found.senses.flatMap(({ examples, share, interval, words }, at) =>
        passageRecords(examples, {
          sense: at + 1,
          share,
          ...bounds(interval),
          words: words.join(" "),
        }),
      ),
    };
  },
};

const described = (sense, at) => [
  h("h3", {}, `Sense ${at + 1}: ${percent(sense.share)} of uses`),
  h("p.note", {}, describedSpan(sense.interval, percent)),
  sense.words.length > 0 && h("p", {}, joined(sense.words.map((one) => wordLink(one)))),
  passages(sense.examples),
];
