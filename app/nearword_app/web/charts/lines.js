// Values over a sequence of steps, such as epochs or models.

import { chart } from "./chart.js";
import { SYMBOLS, axis, errorBars, isolated, label, plain, segments } from "./style.js";

const MAX_TICKS = 12;
const PERIOD_END = /(?<=\d)(s|-\d{4})$/;

/** Steps named by rising numbers, or by periods such as 1850-1859, are spaced by them. */
function positionsOf(steps) {
  const numbers = steps.map((step) => Number(step.replace(PERIOD_END, "")));
  const rises = (number, at) => Number.isFinite(number) && (!at || number > numbers[at - 1]);
  return numbers.every(rises) ? numbers : [...steps.keys()];
}

/**
 * `series` are {name, points: [{value, interval, band, doubt}]}, with a point for each of `steps`.
 * Lines join them only if the steps are in an order. A `band` is shaded, and a doubted point hollow.
 */
export function lineChart({
  description,
  titles,
  steps,
  series,
  show,
  isOrdered = true,
  height = 400,
}) {
  const ticks = [...steps.keys()].filter((at) => at % Math.ceil(steps.length / MAX_TICKS) === 0);
  const x = isOrdered ? positionsOf(steps) : [...steps.keys()];
  const stride = (x.at(-1) - x[0]) / (x.length - 1) || 1;
  const colorOf = (number, colors) => colors.series[number % colors.series.length];
  // Side by side, so that error bars do not hide each other.
  const placeOf = (at, number) =>
    x[at] + (stride * (number - (series.length - 1) / 2) * 0.16) / series.length;

  function bands({ points }, number, colors) {
    const ends = ({ band }, at) =>
      band ? [[band.low, band.high].map((y) => ({ x: placeOf(at, number), y }))] : [];
    const line = { color: colorOf(number, colors), width: 14 };
    return { ...segments(points.flatMap(ends), line), opacity: 0.18, showlegend: false };
  }

  function trace({ name, points }, number, colors, longest) {
    const color = colorOf(number, colors);
    const symbol = points.map(
      ({ doubt }) => SYMBOLS[number % SYMBOLS.length] + (doubt ? "-open" : ""),
    );
    return {
      name: label(name, longest),
      x: points.map((_, at) => placeOf(at, number)),
      y: points.map((point) => point.value),
      showlegend: true,
      mode: isOrdered ? "lines+markers" : "markers",
      line: { color, width: 2, dash: number < colors.series.length ? "solid" : "dash" },
      marker: { color, size: steps.length > 40 ? 3 : 8, symbol },
      error_y: errorBars(points, color),
      hovertext: points.map((point, at) =>
        plain(`${isolated(name)}, ${isolated(steps[at])}: ${show(point.value)}`),
      ),
      hoverinfo: "text",
    };
  }

  const draw = ({ colors, longest }) => ({
    data: [
      ...series.map((one, number) => bands(one, number, colors)),
      ...series.map((one, number) => trace(one, number, colors, longest)),
    ],
    layout: {
      margin: { l: 58, r: 40, t: 8, b: 44 },
      showlegend: series.length > 1 || Boolean(longest),
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
      xaxis: axis(colors, titles[0], {
        tickvals: ticks.map((at) => x[at]),
        ticktext: ticks.map((at) => label(steps[at], longest ?? 18)),
        range: [x[0] - 0.3 * stride, x.at(-1) + 0.3 * stride],
        ticklabeloverflow: "allow",
        showgrid: false,
        zeroline: false,
        automargin: true,
      }),
      yaxis: axis(colors, titles[1], { automargin: true }),
    },
  });
  return chart({ description, height, draw });
}
