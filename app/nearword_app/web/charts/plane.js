// Labelled points in a plane: the base of the map, the graph, the arrows and the two axes.

import { placeLabels } from "./labels.js";
import { FONT, HIDDEN_AXIS, SYMBOLS, label, plain } from "./style.js";

const NO_MARGIN = { l: 0, r: 0, t: 0, b: 0 };

/** Ranges that hold `points` with room for labels. With `square`, both axes have one scale. */
export function fitted(points, width, height, { square = true, room = 40 } = {}) {
  const [x, y] = [
    ["x", width],
    ["y", height],
  ].map(([key, pixels]) => {
    const values = points.map((point) => point[key]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const usable = Math.max(1, pixels - 2 * (key === "x" ? room : room * 0.7));
    return { centre: (low + high) / 2, pixels, unit: Math.max(high - low, 1e-6) / usable };
  });
  const range = ({ centre, pixels, unit }) => {
    const reach = ((square ? Math.max(x.unit, y.unit) : unit) * pixels) / 2;
    return [centre - reach, centre + reach];
  };
  return { x: range(x), y: range(y) };
}

/**
 * The trace for `points`, {word, x, y, series, size, bold, hollow, hover}, whose first have
 * the first claim to a label. `width` and `height` are those of the area that `ranges` cover.
 */
export function labelledPoints(points, ranges, { width, height, colors, longest }) {
  const share = (value, [low, high]) => (value - low) / (high - low);
  const placed = points.map((point) => ({
    size: 9,
    series: 0,
    ...point,
    px: share(point.x, ranges.x) * width,
    py: (1 - share(point.y, ranges.y)) * height,
  }));
  const sides = placeLabels(placed, width, height, longest);
  const each = (read) => placed.map(read);

  const shared = (chosen) => ({ x: chosen.map(({ x }) => x), y: chosen.map(({ y }) => y) });
  const named = placed
    .map((point, at) => ({ ...point, side: sides[at] }))
    .filter(({ side }) => side);
  return [
    {
      ...shared(placed),
      mode: "markers",
      marker: {
        size: each(({ size }) => size),
        color: each(({ series }) => colors.series[series]),
        opacity: each(({ opacity = 1 }) => opacity),
        symbol: each(({ series, hollow }) => SYMBOLS[series] + (hollow ? "-open" : "")),
        line: { width: each(({ hollow }) => (hollow ? 2 : 0)) },
      },
      customdata: each(({ word }) => word),
      hovertext: each(({ word, hover }) => plain(hover ?? word)),
      hoverinfo: "text",
    },
    {
      ...shared(named),
      // The unseen markers keep each label clear of its dot.
      mode: "markers+text",
      marker: { size: named.map(({ size }) => size), opacity: 0 },
      text: named.map(({ word }) => label(word, longest)),
      customdata: named.map(({ word }) => word),
      textposition: named.map(({ side }) => side),
      textfont: {
        shadow: `0 0 2px ${colors.paper}, 0 0 2px ${colors.paper}, 0 0 3px ${colors.paper}`,
        size: named.map(({ fontSize = FONT.size }) => fontSize),
        weight: named.map(({ bold }) => (bold ? 700 : 400)),
        color: colors.ink,
      },
      hoverinfo: "skip",
    },
  ];
}

/** A layout with no axes, filling its element. */
export const bare = (ranges, settings) => ({
  margin: NO_MARGIN,
  xaxis: { ...HIDDEN_AXIS, range: ranges.x, ...settings },
  yaxis: { ...HIDDEN_AXIS, range: ranges.y, ...settings },
});
