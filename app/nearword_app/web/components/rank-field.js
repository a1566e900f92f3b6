// Keeps rare words, whose vectors are the noisiest, out of an answer.

import { field, input } from "./form.js";

export const rankField = () =>
  field("Among commonest", input("max_rank", { type: "number", min: 1, placeholder: "all" }), {
    kind: "rank",
  });

/** The field's part of a request. */
export const ranked = (values) => (values.max_rank ? { max_rank: Number(values.max_rank) } : {});
