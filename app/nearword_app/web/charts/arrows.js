// An analogy's offset, drawn from a to b and then again from c.

import { chart } from "./chart.js";
import { segments } from "./style.js";
import { bare, fitted, labelledPoints } from "./plane.js";

/** The points come from a linear projection, so b - a + c is the same sum in the plane. */
export function offsetArrows(given, onPick) {
  const [a, b, c, answer] = upright(given);
  const landing = { x: c.x + b.x - a.x, y: c.y + b.y - a.y };
  const asked = { size: 11, fontSize: 15, bold: true };
  const points = [
    {
      ...answer,
      series: 1,
      size: 15,
      fontSize: 16,
      bold: true,
      side: answer.y > landing.y ? "top center" : "bottom center",
    },
    { ...a, ...asked },
    { ...b, ...asked },
    { ...c, ...asked, side: "bottom center" },
  ];

  function draw(frame) {
    const { width, height, colors } = frame;
    const ranges = fitted([...points, landing], width, height, { room: 56 });
    const arrow = (from, to, standoff) => ({
      ...{ ax: from.x, ay: from.y, axref: "x", ayref: "y", x: to.x, y: to.y, text: "" },
      ...{ arrowcolor: colors.series[0], arrowwidth: 2, arrowhead: 2, standoff, startstandoff: 8 },
    });
    return {
      data: [
        segments([[landing, answer]], { color: colors.series[1], width: 1.5, dash: "dot" }),
        ...labelledPoints(points, ranges, frame),
      ],
      layout: { ...bare(ranges), annotations: [arrow(a, b, 8), arrow(c, landing, 0)] },
    };
  }
  const description = `An arrow from ${a.word} to ${b.word}, and the same arrow from ${c.word}`;
  return chart({ description, height: 400, isSquare: true, draw, onPick });
}

/** Turned so that the offset points to the right, with c below it. Distances do not change. */
function upright(points) {
  const [a, b] = points;
  const angle = Math.atan2(b.y - a.y, b.x - a.x);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const turned = points.map(({ word, x, y }) => ({
    word,
    x: x * cos + y * sin,
    y: y * cos - x * sin,
  }));
  const flip = turned[2].y > turned[0].y ? -1 : 1;
  return turned.map((point) => ({ ...point, y: flip * point.y }));
}
