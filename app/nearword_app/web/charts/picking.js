// Clicks on a chart's words. Plotly knows only the dots, and in a crowd the dot nearest to a label
// is often another word's.

// In pixels. A press that travels further is a drag.
const SLIP = 5;

/** Calls `onPick` with the `customdata` of a clicked label or dot, until `signal` aborts. */
export function listenForPicks(canvas, onPick, signal) {
  let pressed = null;
  const showPointer = (word) => canvas.classList.toggle("pointing", Boolean(word));

  function press(event) {
    const word = event.button === 0 && labelAt(canvas, event);
    pressed = word && { word, x: event.clientX, y: event.clientY };
  }
  function release({ clientX, clientY }) {
    if (!pressed?.word) return;
    if (Math.hypot(clientX - pressed.x, clientY - pressed.y) < SLIP) onPick(pressed.word);
    pressed.word = null;
  }
  canvas.addEventListener("pointerdown", press, { signal });
  // Plotly covers the page while a button is down, so the release is not the canvas's.
  addEventListener("pointerup", release, { signal });

  canvas.on("plotly_click", ({ points: [{ customdata }] }) => {
    if (customdata && !pressed) onPick(customdata);
  });
  canvas.on("plotly_beforehover", (event) => {
    const word = labelAt(canvas, event);
    if (word) window.Plotly.Fx.unhover(canvas);
    if (word || !canvas.querySelector(".hovertext")) showPointer(word);
    return !word;
  });
  canvas.on("plotly_hover", ({ points }) => showPointer(points[0].customdata));
  canvas.on("plotly_unhover", () => showPointer(null));
}

function labelAt(canvas, { clientX: x, clientY: y }) {
  const labelled = canvas.data.filter(({ mode }) => mode?.includes("text"));
  const at = [...canvas.querySelectorAll(".textpoint")].findIndex((label) => {
    const { left, right, top, bottom } = label.getBoundingClientRect();
    return left <= x && x <= right && top <= y && y <= bottom;
  });
  return labelled.flatMap((trace) => trace.customdata)[at];
}
