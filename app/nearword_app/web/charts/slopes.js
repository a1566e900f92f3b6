// Two ranked lists side by side, with a line for each word that is in both.

import { chart } from "./chart.js";
import { label, segments } from "./style.js";
import { bare } from "./plane.js";

/** `sides` are two of {name, words}. */
export function slopeChart({ description, sides, onPick }) {
  const [left, right] = sides.map(({ words }) => words);
  const shared = left.filter((word) => right.includes(word));
  const lines = shared.map((word) => [
    { x: 0, y: left.indexOf(word) },
    { x: 1, y: right.indexOf(word) },
  ]);
  const rows = Math.max(left.length, right.length);

  function draw({ width, colors, longest = width < 420 ? 14 : 22 }) {
    const column = ({ words }, x) => ({
      x: words.map(() => x),
      y: [...words.keys()],
      mode: "markers+text",
      text: words.map((word) => `&nbsp;${label(word, longest)}&nbsp;`),
      textposition: x ? "middle right" : "middle left",
      marker: {
        size: 9,
        color: words.map((word) => colors.series[shared.includes(word) ? 0 : 1]),
        symbol: words.map((word) => (shared.includes(word) ? "circle" : "diamond")),
      },
      customdata: words,
      cliponaxis: false,
      hoverinfo: "none",
    });
    const heading = ({ name }, x) => ({
      x,
      y: -1.2,
      text: label(name, longest),
      xanchor: x ? "left" : "right",
      showarrow: false,
      font: { weight: 700 },
    });
    return {
      data: [segments(lines, { color: colors.series[0], width: 1.4 }), ...sides.map(column)],
      layout: {
        ...bare({ x: [-1.25, 2.25], y: [rows - 0.4, -2] }),
        annotations: sides.map(heading),
      },
    };
  }
  return chart({ description, height: (rows + 2) * 31, draw, onPick });
}
