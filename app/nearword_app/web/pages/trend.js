// The Trend page: a similarity or a projection across models.

import { sharedWords, startingWords, wordsAround } from "../examples.js";
import { counted } from "../format.js";
import { checkServed, lackingSecondModel } from "../model-parts.js";
import { areaField, row, submitButton } from "../components/form.js";
import { readWords, writeWords } from "../wordlists.js";
import { NO_MEASURE, axisPresets, measureFields, measureOf, seriesAnswer } from "./series.js";

export default {
  id: "trend",
  title: "Trend",
  purpose: "A few words followed across many models, such as one for each decade.",
  defaults: { to: "", pairs: "", models: "" },
  lacking: lackingSecondModel,

  async prepare(model) {
    const shared = (words, count) => sharedWords(model.api, model.served, words, count);
    const [start] = await shared(await startingWords(model, 60), 1);
    const [to, ...words] = await shared(await wordsAround(model.api, start, 60), 4);
    return {
      example: { words: writeWords(words), to, models: writeWords(model.served) },
      presets: await axisPresets(model),
    };
  },

  fields: (model) =>
    row(
      measureFields(model),
      areaField("models", "Models, in order", { rows: 3, required: false }),
      submitButton("Follow"),
    ),

  cards: [{ name: "trend", answer }],
};

async function answer(values, api, { served }) {
  const [measure, models] = [measureOf(values), readWords(values.models)];
  if (!measure) return NO_MEASURE;
  const known = models.filter((name) => served.includes(name));
  checkServed(models, served, [
    known.length
      ? ["Follow the rest", { models: writeWords(known) }]
      : ["Follow every model", { models: writeWords(served) }],
  ]);
  const trend = await api
    .of(null)
    .post("v1/trend", { ...measure, ...(models.length && { models }) });
  const { title, ...rest } = seriesAnswer(trend, values, {
    step: "Model",
    isOrdered: true,
    note: "Lines are 95% intervals, where a model has replicates. Shading is the range of equally common control words.",
  });
  return {
    ...rest,
    title: [title, `, in ${counted(trend.models.length, "model")}`],
    about: { model: trend.models.join(", ") },
  };
}
