// Values over a sequence of steps, such as epochs or models.

import { chart } from "./chart.js";
import { SYMBOLS, axis, errorBars, isolated, label, plain } from "./style.js";

const MAX_TICKS = 12;

/**
 * `series` are {name, points: [{value, interval}]}, with a point for each of `steps`. Lines join
 * them only if the steps are in an order.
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

  function trace({ name, points }, number, colors) {
    const color = colors.series[number % colors.series.length];
    // Side by side, so that error bars do not hide each other.
    const shift = ((number - (series.length - 1) / 2) * 0.12) / series.length;
    return {
      name: label(name),
      x: points.map((_, at) => at + shift),
      y: points.map((point) => point.value),
      mode: isOrdered ? "lines+markers" : "markers",
      line: { color, width: 2, dash: number < colors.series.length ? "solid" : "dash" },
      marker: { color, size: steps.length > 40 ? 3 : 8, symbol: SYMBOLS[number % SYMBOLS.length] },
      error_y: errorBars(points, color),
      hovertext: points.map((point, at) =>
        plain(`${isolated(name)}, ${isolated(steps[at])}: ${show(point.value)}`),
      ),
      hoverinfo: "text",
    };
  }

  const draw = ({ colors }) => ({
    data: series.map((one, number) => trace(one, number, colors)),
    layout: {
      margin: { l: 58, r: 12, t: 8, b: 44 },
      showlegend: series.length > 1,
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
      xaxis: axis(colors, titles[0], {
        tickvals: ticks,
        ticktext: ticks.map((at) => label(steps[at], 18)),
        range: [-0.3, steps.length - 0.7],
        showgrid: false,
        zeroline: false,
        automargin: true,
      }),
      yaxis: axis(colors, titles[1], { automargin: true }),
    },
  });
  return chart({ description, height, draw });
}
