// The Answers page: the spans of a text, or of the corpus, that answer a question.

import { h, word } from "../dom.js";
import { probability } from "../format.js";
import { APPEARS, TRANSFORMER_WAIT, lackingTransformer, partsCalled } from "../model-parts.js";
import { marked, table } from "../components/answers.js";
import { areaField, field, input, partField, row, submitButton } from "../components/form.js";
import { hint, missingPart } from "../components/notices.js";
import { passages } from "../components/passages.js";

const EXAMPLE = {
  question: "Where was she born?",
  text: "Ada Lovelace was born in London, and worked with Charles Babbage.",
};

const readers = (info) => [...partsCalled(info, "reader", "default").keys()];

export default {
  id: "answer",
  title: "Answers",
  purpose: "The words of a text that answer a question, by the model’s reader.",
  defaults: { text: "" },
  shares: ["text"],
  ofModel: ["reader"],

  lacking: (model) =>
    readers(model.info).length
      ? lackingTransformer(model)
      : missingPart(
          "This model has no reader",
          APPEARS,
          "nearword train-reader DIR --encoder distilbert/distilbert-base-cased-distilled-squad",
        ),

  prepare: () => ({ example: EXAMPLE }),

  fields: ({ info }) => [
    row(
      field("Question", input("question", { required: true })),
      partField("reader", "Reader", readers(info)),
      submitButton("Answer"),
    ),
    areaField("text", "Text", {
      required: !info.parts.text,
      help: info.parts.text && "Leave it empty to search the model’s own corpus.",
    }),
  ],

  cards: [{ name: "answer", fieldOf: { context: "text" }, waiting: TRANSFORMER_WAIT, answer }],
};

async function answer({ question, text, reader }, api, { info }) {
  const context = text.trim() ? text : undefined;
  const found = await api.post("v1/answer", {
    question,
    context,
    reader: reader || readers(info)[0],
  });
  const { answers } = found;
  if (!answers.length)
    return { title: "No answer", body: hint("No passage has a word of the question.") };
  const mark = (own, span) => h(span === answers[0] ? "mark" : "mark.shared", {}, own);
  const inOrder = answers.toSorted((a, b) => a.start - b.start);
  const quoted = (span) => ({ ...span, text: span.passage, matches: [span] });
  const columns = [
    { title: "Candidate", cell: (span) => word(span.text) },
    {
      title: "Share of the reader’s choice",
      numeric: true,
      cell: (span) => probability(span.score),
    },
  ];
  return {
    title: ["What may answer ", h("em", {}, word(question))],
    verdict: found.verdict,
    body: [
      context
        ? h("p.reading", { dir: "auto" }, marked(text, inOrder, mark))
        : passages(answers.map(quoted)),
      table("Answer spans", columns, answers),
      h("p.note", {}, `Trained on: ${found.trained_on}.`),
    ],
    records: answers.map(({ metadata, ...span }) => span),
  };
}
