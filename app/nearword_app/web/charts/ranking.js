// One value for each of several words, down the page: as dots with error bars, or as bars.

import { chart } from "./chart.js";
import { SYMBOLS, axis, errorBars, isolated, label, plain, shortened, textWidth } from "./style.js";

const MARGIN = { r: 16, t: 6, b: 48 };

/** For a bar chart of shares. Its ticks stop at 100%, though there is room beyond for a label. */
export const SHARES = { upTo: 1, scale: { tickformat: ".0%", tickvals: [0, 0.25, 0.5, 0.75, 1] } };

/** At most `most` of some sorted rows, taken from both ends. */
export const bothEnds = (rows, most) =>
  rows.length > most ? [...rows.slice(0, most / 2), ...rows.slice(-most / 2)] : rows;

/** `rows` are {word, value, interval, series, hollow}. `show` formats a value. */
export function dotChart({ rows, show, ...rest }) {
  const traces = (placed, colors) =>
    [...new Set(placed.map((row) => row.series))].map((series) => {
      const own = placed.filter((row) => row.series === series);
      const symbol = own.map((row) => SYMBOLS[series] + (row.hollow ? "-open" : ""));
      return {
        ...positions(own, show),
        mode: "markers",
        marker: {
          size: 9,
          color: colors.series[series],
          symbol,
          line: { width: own.map((row) => (row.hollow ? 1.6 : 0)) },
        },
        error_x: errorBars(own, colors.series[series]),
      };
    });
  const rowHeight = Math.max(19, Math.min(32, Math.floor(510 / rows.length)));
  return ranking({ rows, traces, rowHeight, ruled: true, ...rest });
}

export function barChart({ rows, show, ...rest }) {
  const traces = (placed, colors) => [
    {
      ...positions(placed, show),
      type: "bar",
      orientation: "h",
      width: 0.66,
      marker: {
        color: placed.map((row) => (row.faint ? colors.line : colors.series[row.series])),
        cornerradius: 3,
      },
      text: placed.map((row) => show(row.value)),
      textposition: "outside",
      textfont: { size: 12, color: colors.muted },
      cliponaxis: false,
    },
  ];
  const values = rows.map((row) => row.value);
  const [low, high] = [Math.min(0, ...values), Math.max(rest.upTo ?? 0, ...values)];
  // Room for the number at the end of a bar.
  const room = (high - low || 1) * 0.22;
  const range = [low < 0 ? low - room * 1.4 : 0, high + room];
  return ranking({ rows, traces, rowHeight: 30, ...rest, scale: { range, ...rest.scale } });
}

const positions = (rows, show) => ({
  x: rows.map((row) => row.value),
  y: rows.map((row) => row.place),
  customdata: rows.map((row) => row.word),
  hovertext: rows.map((row) => plain(`${isolated(row.word)}: ${show(row.value)}`)),
  hoverinfo: "text",
});

function ranking({
  description,
  name,
  title,
  rows,
  traces,
  rowHeight,
  ruled = false,
  scale,
  onPick,
}) {
  // Rows are numbered, since Plotly would take a word such as 1984 for a number.
  const placed = rows.map((row, place) => ({ series: 0, ...row, place }));

  const widest = (longest) =>
    Math.max(...rows.map(({ word }) => textWidth(shortened(word, longest))));

  function draw({ width, colors, longest: whole }) {
    const fitting = width < 420 ? 14 : 34;
    const longest = whole ?? fitting;
    const words = {
      tickvals: placed.map((row) => row.place),
      ticktext: rows.map((row) => label(row.word, longest)),
      tickfont: { color: colors.ink },
      ticklabelstandoff: 8,
      range: [rows.length - 0.4, -0.6],
      zeroline: false,
      showgrid: ruled,
    };
    return {
      data: traces(placed, colors),
      layout: {
        width: width + Math.ceil(widest(longest) - widest(fitting)),
        margin: { ...MARGIN, l: widest(longest) + 14 },
        xaxis: axis(colors, title, { rangemode: "tozero", nticks: 7, ...scale }),
        yaxis: axis(colors, null, words),
      },
    };
  }
  return chart({
    description,
    name,
    height: rows.length * rowHeight + MARGIN.t + MARGIN.b + 10,
    draw,
    onPick,
  });
}
