// Words on two axes at once, with an error bar along each.

import { chart } from "./chart.js";
import { axis, errorBars } from "./style.js";
import { fitted, labelledPoints } from "./plane.js";

const MARGIN = { l: 58, r: 8, t: 8, b: 48 };

/** `rows` are {word, across, up}, each of the two a {value, interval}. */
export function scatterChart({ description, titles, rows, onPick }) {
  const points = rows.map(({ word, across, up }) => ({
    word,
    x: across.value,
    y: up.value,
    size: 8,
    side: "top right",
  }));
  const corners = rows.flatMap(({ across, up }) =>
    ["low", "high"].map((end) => ({
      x: across.interval?.[end] ?? across.value,
      y: up.interval?.[end] ?? up.value,
    })),
  );

  function draw({ width, height, colors, longest }) {
    const inner = {
      width: width - MARGIN.l - MARGIN.r,
      height: height - MARGIN.t - MARGIN.b,
      colors,
      longest,
    };
    const ranges = fitted([...corners, { x: 0, y: 0 }], inner.width, inner.height, {
      square: false,
      room: 28,
    });
    const bars = {
      x: points.map(({ x }) => x),
      y: points.map(({ y }) => y),
      mode: "markers",
      opacity: 0.3,
      marker: { size: 1 },
      error_x: errorBars(
        rows.map((row) => row.across),
        colors.series[0],
      ),
      error_y: errorBars(
        rows.map((row) => row.up),
        colors.series[0],
      ),
      hoverinfo: "skip",
    };
    return {
      data: [bars, ...labelledPoints(points, ranges, inner)],
      layout: {
        margin: MARGIN,
        xaxis: axis(colors, titles[0], { range: ranges.x }),
        yaxis: axis(colors, titles[1], { range: ranges.y }),
      },
    };
  }
  return chart({ description, height: 560, draw, onPick });
}
