// Chooses which points get a label, and on which side, so that no two labels overlap.

import { FONT, shortened, textWidth } from "./style.js";

// Plotly's names for the sides, each with the way that it moves the label.
const SIDES = {
  "top center": [0, -1],
  "middle right": [1, 0],
  "middle left": [-1, 0],
  "bottom center": [0, 1],
  "top right": [1, -1],
  "bottom right": [1, 1],
  "top left": [-1, -1],
  "bottom left": [-1, 1],
};
// On a fuller map, a label may cover other words' dots.
const MAX_DOTS_KEPT_CLEAR = 150;
const CROWDED_PADDING = 4;
const CROWDED_SIDES = Object.keys(SIDES).slice(0, 4);

export function sideTowards(right, up) {
  const angle = Math.atan2(up, right);
  const [dx, dy] = [Math.round(Math.cos(angle)), -Math.round(Math.sin(angle))];
  return Object.keys(SIDES).find((side) => SIDES[side][0] === dx && SIDES[side][1] === dy);
}

const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

const box = (x, y, across, down) => ({
  left: x - across,
  right: x + across,
  top: y - down,
  bottom: y + down,
});

/**
 * `points` are {word, px, py, size, fontSize, bold, side} in pixels, the most wanted first, where
 * `side` is tried before the others. Gives the side for each, or null where there is no room.
 */
export function placeLabels(points, width, height, longest) {
  const isSeen = ({ px, py }) => px >= 0 && px <= width && py >= 0 && py <= height;
  const seen = points.filter(isSeen);
  const isCrowded = seen.length > MAX_DOTS_KEPT_CLEAR;
  const padding = isCrowded ? CROWDED_PADDING : 0;
  const dots = new Map(
    seen
      .filter((p) => p.bold || !isCrowded)
      .map((p) => [p, box(p.px, p.py, p.size / 2, p.size / 2)]),
  );
  const taken = [];

  function place(point) {
    const fontSize = point.fontSize ?? FONT.size;
    const across =
      textWidth(shortened(point.word, longest), fontSize, point.bold ? 700 : 400) / 2 + 1;
    const down = fontSize * 0.58;
    const gap = point.size * 0.625 + 1;
    const sides =
      isCrowded && !point.bold ? CROWDED_SIDES : [point.side ?? [], Object.keys(SIDES)].flat();
    const fitting = sides
      .map((side) => {
        const [dx, dy] = SIDES[side];
        return {
          side,
          ...box(
            point.px + dx * (gap + across),
            point.py + dy * (gap + down),
            across + padding,
            down + padding / 2,
          ),
        };
      })
      .filter((own) => own.left >= 0 && own.right <= width && own.top >= 0 && own.bottom <= height)
      .filter((own) => !taken.some((other) => overlap(own, other)));
    const isClear = (own) =>
      [...dots].every(([other, dot]) => other === point || !overlap(own, dot));
    const chosen = fitting.find(isClear) ?? (isCrowded && !point.bold ? null : fitting[0]);
    if (chosen) taken.push(chosen);
    return chosen?.side ?? null;
  }

  return points.map((point) => (isSeen(point) ? place(point) : null));
}
