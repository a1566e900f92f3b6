// A word at the centre of its neighbours. Unlike on a map, their distances from it are exact.

import { rough, score } from "../format.js";
import { chart } from "./chart.js";
import { sideTowards } from "./labels.js";
import { isolated, segments } from "./style.js";
import { bare, fitted, labelledPoints } from "./plane.js";

const INNER = 0.42;
const STABLE = 0.5;
const CLEARANCE = 0.3;
const BOW_STEPS = 24;

/** `around` has each neighbour's own nearest among the others, as the API gives them. */
export function neighborGraph({ word, neighbors }, around, onPick) {
  const scores = neighbors.map((neighbor) => neighbor.score);
  const [far, near] = [
    Math.floor(Math.min(...scores) * 20) / 20,
    Math.floor(Math.max(...scores) * 20 + 1) / 20,
  ];
  const radius = (cosine) => INNER + ((1 - INNER) * (near - cosine)) / (near - far);
  const order = tour(
    neighbors.map((neighbor) => neighbor.word),
    around,
  );
  const points = neighbors.map((neighbor) => {
    // The top is left free for the rings' labels.
    const angle =
      Math.PI / 2 + (2 * Math.PI * (order.indexOf(neighbor.word) + 1)) / (order.length + 1);
    return {
      word: neighbor.word,
      x: radius(neighbor.score) * Math.cos(angle),
      y: radius(neighbor.score) * Math.sin(angle),
      size: 11,
      side: sideTowards(Math.cos(angle), Math.sin(angle)),
      hollow: neighbor.stability != null && neighbor.stability < STABLE,
      hover: `${isolated(neighbor.word)}: ${score(neighbor.score)}`,
    };
  });
  const centre = {
    word,
    x: 0,
    y: 0,
    series: 1,
    size: 17,
    fontSize: 16,
    bold: true,
    side: "bottom center",
  };
  const at = new Map(points.map((point) => [point.word, point]));
  const links = around.map((from) => [from, from.neighbors[0]].map((end) => at.get(end?.word)));
  const rings = [Math.min(near, 1), far].map((cosine) => ({ cosine, r: radius(cosine) }));

  function draw(frame) {
    const { width, height, colors } = frame;
    const ranges = fitted(
      [
        { x: -1, y: -1 },
        { x: 1, y: 1 },
      ],
      width,
      height,
      { room: 26 },
    );
    const ring = ({ r }) => ({
      type: "circle",
      x0: -r,
      x1: r,
      y0: -r,
      y1: r,
      layer: "below",
      line: { color: colors.line, width: 1, dash: "dot" },
    });
    const ringLabel = ({ cosine, r }) => ({
      x: 0,
      y: r,
      text: rough(cosine),
      showarrow: false,
      bgcolor: colors.paper,
      font: { size: 11, color: colors.muted },
    });
    return {
      data: [
        segments(
          points.map((point) => [centre, point]),
          { color: colors.grid, width: 1.2 },
        ),
        {
          ...segments(links.filter((ends) => ends.every(Boolean)).map(curved), {
            color: colors.series[0],
            width: 1.2,
          }),
          opacity: 0.5,
        },
        ...labelledPoints([centre, ...points], ranges, frame),
      ],
      layout: { ...bare(ranges), shapes: rings.map(ring), annotations: rings.map(ringLabel) },
    };
  }
  return chart({
    description: `The neighbours of ${word} as a graph`,
    height: 470,
    isSquare: true,
    draw,
    onPick,
  });
}

/** A line that bends clear of the centre, where it would seem to join the word there. */
function curved([from, to]) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy);
  const passes = (from.x * dy - from.y * dx) / length;
  const isAcross = from.x * to.x + from.y * to.y < 0;
  const push = isAcross ? Math.max(0, CLEARANCE - Math.abs(passes)) * (passes < 0 ? -1 : 1) : 0;
  return Array.from({ length: BOW_STEPS + 1 }, (_, step) => {
    const share = step / BOW_STEPS;
    const aside = (4 * share * (1 - share) * push) / length;
    return { x: from.x + share * dx + aside * dy, y: from.y + share * dy - aside * dx };
  });
}

/** An order in which like words stand together: chains are joined end to end, closest first. */
function tour(words, around) {
  const chainOf = new Map(words.map((word) => [word, [word]]));
  const pairs = around.flatMap((from) =>
    from.neighbors.map((to) => [from.word, to.word, to.score]),
  );
  for (const [a, b] of pairs.sort((first, second) => second[2] - first[2])) {
    const [left, right] = [chainOf.get(a), chainOf.get(b)];
    if (!left || !right || left === right) continue;
    if (left[0] === a) left.reverse();
    if (right.at(-1) === b) right.reverse();
    if (left.at(-1) !== a || right[0] !== b) continue;
    left.push(...right);
    for (const word of right) chainOf.set(word, left);
  }
  return [...new Set(chainOf.values())].flat();
}
