// Every page, under the view that it belongs to. `shell/page.js` says what a page provides.

import analogy from "../pages/analogy.js";
import answerSpans from "../pages/answer-spans.js";
import axes from "../pages/axes.js";
import compare from "../pages/compare.js";
import context from "../pages/context.js";
import differences from "../pages/differences.js";
import fillMask from "../pages/fill-mask.js";
import groupScores from "../pages/group-scores.js";
import groupWeat from "../pages/group-weat.js";
import groups from "../pages/groups.js";
import map from "../pages/map.js";
import model from "../pages/model.js";
import sentiment from "../pages/sentiment.js";
import surprisal from "../pages/surprisal.js";
import tags from "../pages/tags.js";
import trend from "../pages/trend.js";
import weat from "../pages/weat.js";
import word from "../pages/word.js";

export const VIEWS = [
  { name: "Word", pages: [word] },
  { name: "Analogy", pages: [analogy] },
  { name: "Map", pages: [map] },
  { name: "Axes", rest: " and bias", pages: [axes, weat] },
  { name: "Text", pages: [sentiment, context, fillMask, surprisal, tags, answerSpans] },
  { name: "Groups", pages: [groups, differences, groupScores, groupWeat] },
  { name: "Compare", pages: [compare, trend] },
  { name: "Model", pages: [model] },
];

export const findPage = (id) =>
  VIEWS.flatMap((view) => view.pages).find((page) => page.id === id) ?? word;

export const viewOf = (page) => VIEWS.find((view) => view.pages.includes(page));
