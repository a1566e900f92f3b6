// The Tags page: the names, parts of speech or other spans that a tagger finds in a text.

import { h, word } from "../dom.js";
import { counted, percent } from "../format.js";
import { APPEARS, TRANSFORMER_WAIT, lackingTransformer, partsCalled } from "../model-parts.js";
import { marked, table } from "../components/answers.js";
import { areaField, partField, row } from "../components/form.js";
import { missingPart } from "../components/notices.js";

const EXAMPLE = "Ada Lovelace was born in London, and worked with Charles Babbage.";

const taggers = (info) => [...partsCalled(info, "tagger", "default").keys()];

export default {
  id: "tags",
  title: "Tags",
  purpose: "The names, parts of speech or other spans that the model’s tagger finds.",
  shares: ["text"],
  ofModel: ["tagger"],

  lacking: (model) =>
    taggers(model.info).length
      ? lackingTransformer(model)
      : missingPart(
          "This model has no tagger",
          APPEARS,
          "nearword train-tagger DIR --encoder dslim/bert-base-NER",
        ),

  prepare: () => ({ example: { text: EXAMPLE } }),

  fields: ({ info }) =>
    row(
      areaField("text", "Text", { rows: 3, live: true }),
      partField("tagger", "Tagger", taggers(info)),
    ),

  cards: [{ name: "tags", fieldOf: { texts: "text" }, waiting: TRANSFORMER_WAIT, answer }],
};

async function answer({ text, tagger }, api, { info }) {
  const found = await api.post("v1/tag", { texts: [text], tagger: tagger || taggers(info)[0] });
  const [{ spans }] = found.results;
  const tagged = (own, { label }) => h("mark.other", {}, own, " ", h("small", {}, label));
  const columns = [
    { title: "Span", cell: (span) => word(span.text) },
    { title: "Tag", cell: (span) => span.label },
    { title: "Probability", numeric: true, cell: (span) => percent(span.score) },
  ];
  return {
    title: spans.length ? counted(spans.length, "tagged span") : "Nothing to tag",
    body: [
      h("p.reading", { dir: "auto" }, marked(text, spans, tagged)),
      spans.length > 0 && table("Spans", columns, spans),
      h("p.note", {}, `Trained on: ${found.trained_on}.`),
    ],
    records: spans,
  };
}
