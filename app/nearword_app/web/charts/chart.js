// An element that draws a Plotly figure, again whenever its size or the theme changes.

import { fill, h } from "../dom.js";
import { theme } from "../shell/theme.js";
import { FONT, PALETTES } from "./style.js";
import { listenForPicks } from "./picking.js";

const CONFIG = { displayModeBar: false, showTips: false, doubleClick: false, typesetMath: false };
const MAX_EXPORTED_LABEL = 200;
let loadingPlotly = null;

/** The library is large, so tables and text do not wait for it. */
function plotly() {
  loadingPlotly ??= new Promise((resolve, reject) => {
    const onload = () => resolve(window.Plotly);
    document.head.append(h("script", { src: "static/plotly.min.js", onload, onerror: reject }));
  });
  return loadingPlotly.catch(() => (loadingPlotly = null));
}

class Chart extends HTMLElement {
  #canvas = h("div", { "aria-hidden": "true" });
  #lifetime = new AbortController();
  #sizes = new ResizeObserver(() => this.redraw());

  connectedCallback() {
    this.ariaBusy = true;
    this.#sizes.observe(this);
    addEventListener("themechange", this.redraw);
  }

  disconnectedCallback() {
    this.#lifetime.abort();
    this.#sizes.disconnect();
    removeEventListener("themechange", this.redraw);
    window.Plotly?.purge(this.#canvas);
  }

  redraw = async () => {
    const Plotly = await plotly();
    if (!this.isConnected || !this.clientWidth) return;
    if (Plotly) {
      const isNew = !this.#canvas.on;
      if (isNew) fill(this, this.#canvas);
      const { data, layout } = this.#figure(PALETTES[theme()]);
      const drawn = Plotly.react(this.#canvas, data, layout, {
        ...CONFIG,
        scrollZoom: Boolean(this.onMove),
      });
      if (isNew) this.#listen();
      await drawn;
    } else {
      fill(this, h("p.warning", {}, "The plotting library did not load. Reload to try again."));
    }
    this.ariaBusy = false;
  };

  /** As it is on the screen, but on white and with whole labels, which suits a paper. */
  async asSvg() {
    const figure = { ...this.#figure(PALETTES.light, MAX_EXPORTED_LABEL), config: CONFIG };
    const { width, height } = figure.layout;
    const options = { format: "svg", imageDataOnly: true, width, height };
    return { svg: await (await plotly()).toImage(figure, options), width, height };
  }

  #listen() {
    const canvas = this.#canvas;
    if (this.onPick) listenForPicks(canvas, this.onPick, this.#lifetime.signal);
    canvas.on("plotly_relayout", () =>
      this.onMove?.(canvas.layout.xaxis.range, canvas.layout.yaxis.range),
    );
  }

  #figure(colors, longest) {
    const size = { width: this.clientWidth, height: this.clientHeight };
    const { data, layout } = this.draw({ ...size, colors, longest });
    const shared = {
      font: { ...FONT, color: colors.ink },
      paper_bgcolor: colors.paper,
      plot_bgcolor: colors.paper,
      hoverlabel: {
        bgcolor: colors.ink,
        bordercolor: colors.ink,
        font: { ...FONT, color: colors.paper },
      },
      hovermode: "closest",
      dragmode: false,
      showlegend: false,
    };
    return { data, layout: { ...size, ...shared, ...layout } };
  }
}

customElements.define("nearword-chart", Chart);

/**
 * `draw({width, height, colors, longest})` gives Plotly's {data, layout}. In a download, `longest`
 * is the length at which to cut labels. `onPick` gets the `customdata` of a clicked word, and
 * `onMove` the two ranges after a drag or a turn of the wheel. A card's second chart has a `name`.
 */
export function chart({ description, height, isSquare, ...behaviour }) {
  const attributes = { role: "img", "aria-label": description, "--height": `${height}px` };
  return Object.assign(
    h(isSquare ? "nearword-chart.square" : "nearword-chart", attributes),
    behaviour,
  );
}
