// Each item against each other, as shaded cells with their numbers.

import { rough } from "../format.js";
import { chart } from "./chart.js";
import { axis } from "./style.js";

const MAX_NUMBERED = 10;

export function matrixChart({ description, scores }) {
  const numbers = scores.map((_, at) => at + 1);
  const ticks = { tickvals: numbers, showgrid: false, zeroline: false };
  const draw = ({ colors }) => ({
    data: [
      {
        type: "heatmap",
        x: numbers,
        y: numbers,
        z: scores,
        text: scores.map((row) => row.map(rough)),
        texttemplate: scores.length > MAX_NUMBERED ? "" : "%{text}",
        colorscale: [
          [0, colors.grid],
          [1, colors.shade],
        ],
        textfont: { color: colors.ink },
        showscale: false,
        xgap: 3,
        ygap: 3,
        hoverinfo: "text",
      },
    ],
    layout: {
      margin: { l: 28, r: 0, t: 26, b: 0 },
      xaxis: axis(colors, null, { ...ticks, side: "top" }),
      yaxis: axis(colors, null, { ...ticks, autorange: "reversed" }),
    },
  });
  return chart({ description, height: Math.min(520, 40 + 64 * scores.length), draw });
}
