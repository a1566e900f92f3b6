// A map that can be dragged and zoomed, by mouse, buttons or keys. Zooming in frees room for labels.

import { h } from "../dom.js";
import { chart } from "./chart.js";
import { segments } from "./style.js";
import { bare, fitted, labelledPoints } from "./plane.js";

const STEP = 1.6;
const PAN = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const middle = ([low, high]) => (low + high) / 2;
const extent = ([low, high]) => high - low;

/** `start` is the opening view, {x, y, zoom}, if it is not the whole map. */
export function zoomableMap({ points, lines, start, square, onPick }) {
  let view = start;
  let whole = null;
  const current = () => view ?? { x: middle(whole.x), y: middle(whole.y), zoom: 1 };

  function draw(frame) {
    whole = fitted(points, frame.width, frame.height, { square });
    const range = (key) =>
      [-0.5, 0.5].map((half) => current()[key] + (half * extent(whole[key])) / current().zoom);
    const ranges = { x: range("x"), y: range("y") };
    return {
      data: [
        segments(lines, { color: frame.colors.line, width: 1.2 }),
        ...labelledPoints(points, ranges, frame),
      ],
      layout: { ...bare(ranges, { fixedrange: false }), dragmode: "pan" },
    };
  }

  function moveView(change) {
    if (!whole) return;
    view = change(current());
    plot.redraw();
  }
  const zoom = (factor) => moveView((from) => ({ ...from, zoom: from.zoom * factor }));
  const reset = () => moveView(() => null);
  const pan = ([dx, dy]) =>
    moveView((from) => {
      const stride = extent(whole.y) / from.zoom / 5;
      return { ...from, x: from.x + dx * stride, y: from.y + dy * stride };
    });
  const onMove = (x, y) =>
    moveView(() => ({ x: middle(x), y: middle(y), zoom: extent(whole.x) / extent(x) }));
  const plot = chart({
    description: `A map of ${points.length} words`,
    height: 620,
    draw,
    onPick,
    onMove,
  });

  function onkeydown(event) {
    const keys = {
      "+": () => zoom(STEP),
      "=": () => zoom(STEP),
      "-": () => zoom(1 / STEP),
      0: reset,
    };
    const action = event.key in PAN ? () => pan(PAN[event.key]) : keys[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
  const button = (text, name, onclick) =>
    h("button", { type: "button", "aria-label": name, onclick }, text);
  const buttons = [
    button("+", "Zoom in", () => zoom(STEP)),
    button("−", "Zoom out", () => zoom(1 / STEP)),
    button("Fit", "Fit the whole map", reset),
  ];
  const help = "Map. Arrow keys move it, plus and minus zoom, and zero fits it.";
  return h(
    "div.map",
    { role: "group", tabindex: 0, "aria-label": help, onkeydown },
    plot,
    h("div.zoom", {}, buttons),
  );
}
