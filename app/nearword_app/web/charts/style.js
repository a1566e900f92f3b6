// What every chart shares: colours, type, and words made safe for Plotly.

// Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
export const PALETTES = {
  light: {
    paper: "#ffffff",
    ink: "#1b2430",
    muted: "#586373",
    line: "#aab3c0",
    grid: "#e7eaef",
    shade: "#56b4e9",
    series: ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1b2430"],
  },
  dark: {
    paper: "#181d25",
    ink: "#e7ebf0",
    muted: "#a1abb9",
    line: "#596476",
    grid: "#29313d",
    shade: "#1c6b99",
    series: ["#56b4e9", "#e69f00", "#2fc79b", "#cc79a7", "#f0e442", "#ef7a3a", "#e7ebf0"],
  },
};
// So that colour is never the only difference.
export const SYMBOLS = ["circle", "diamond", "square", "triangle-up", "x", "star", "cross"];
export const FONT = { family: "system-ui, Noto Sans, Helvetica, Arial, sans-serif", size: 13 };

const MAX_LABEL_LENGTH = 32;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");

export function shortened(text, longest = MAX_LABEL_LENGTH) {
  const letters = [...text];
  return letters.length > longest ? `${letters.slice(0, longest - 1).join("")}…` : text;
}

/** Plotly reads tags and entities in every label. Control characters would spoil an SVG file. */
export const plain = (text) =>
  text.replace(/[&<>$%]/g, (sign) => `&#${sign.charCodeAt(0)};`).replace(/\p{Cc}/gu, " ");

export const label = (text, longest) => plain(shortened(text, longest));

/** Keeps a right-to-left word from reordering the line that it is part of. */
export const isolated = (text) => `\u2068${shortened(text)}\u2069`;

export const axisTitle = ([positive, negative]) =>
  `← ${isolated(negative)}     cosine     ${isolated(positive)} →`;

export function textWidth(text, size = FONT.size, weight = 400) {
  ruler.font = `${weight} ${size}px ${FONT.family}`;
  return ruler.measureText(text).width;
}

export const axis = (colors, title, settings) => ({
  title: { text: title && plain(title), font: { size: 12, color: colors.muted }, standoff: 10 },
  tickfont: { size: 12, color: colors.muted },
  gridcolor: colors.grid,
  zerolinecolor: colors.line,
  fixedrange: true,
  ...settings,
});

export const HIDDEN_AXIS = { visible: false, fixedrange: true };

export const errorBars = (points, color) => ({
  array: points.map(({ value, interval }) => interval && interval.high - value),
  arrayminus: points.map(({ value, interval }) => interval && value - interval.low),
  visible: points.some(({ interval }) => interval),
  color,
  thickness: 1.4,
  width: 0,
});

/** One trace of separate lines, each through a list of points. */
export const segments = (paths, line) => ({
  mode: "lines",
  x: paths.flatMap((path) => [...path.map(({ x }) => x), null]),
  y: paths.flatMap((path) => [...path.map(({ y }) => y), null]),
  line,
  hoverinfo: "skip",
});
