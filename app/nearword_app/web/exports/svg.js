// A chart as a figure that stands alone: with its question above, and its sources below.

import { FONT, PALETTES, plain, textWidth } from "../charts/style.js";

const [PADDING, LINE, MIN_WIDTH] = [12, 19, 480];
const TITLE = { size: 15, weight: 700 };
const NOTE = { size: 12, weight: 400 };

/** `about` is as in components/card.js. */
export function captioned({ svg, width, height }, { question, verdict, ...facts }) {
  const inner = Math.max(width, MIN_WIDTH);
  const named = Object.entries(facts).map(([name, value]) => `${name}: ${value}`);
  const above = wrapped(question, inner, TITLE);
  const below = [verdict, named.join("; ")].flatMap((text) => wrapped(text ?? "", inner, NOTE));
  const top = PADDING + LINE * above.length + PADDING;
  const [across, down] = [inner + 2 * PADDING, top + height + LINE * below.length + PADDING];
  const lines = (texts, from, { size, weight }) =>
    texts.map(
      (text, at) =>
        `<text x="${PADDING}" y="${from + LINE * (at + 1)}" font-family="${FONT.family}" ` +
        `font-size="${size}" font-weight="${weight}" fill="${PALETTES.light.ink}">${plain(text)}</text>`,
    );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${across}" height="${down}" viewBox="0 0 ${across} ${down}">`,
    `<rect width="${across}" height="${down}" fill="${PALETTES.light.paper}"/>`,
    ...lines(above, PADDING, TITLE),
    `<g transform="translate(${PADDING} ${top})">${svg}</g>`,
    ...lines(below, top + height, NOTE),
    "</svg>",
  ].join("\n");
}

function wrapped(text, width, { size, weight }) {
  const lines = [];
  for (const piece of text.split(/\s+/).filter(Boolean)) {
    const longer = `${lines.at(-1)} ${piece}`;
    if (lines.length && textWidth(longer, size, weight) <= width) lines[lines.length - 1] = longer;
    else lines.push(piece);
  }
  return lines;
}
