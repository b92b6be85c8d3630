// The charts, which share one time axis, one cursor and one zoom.

const CHART_HEIGHT = 130;
const BINARY_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);

/**
 * Draws each point as a stem with a head, so that the shortest pause stays visible at any zoom.
 * @type {uPlot.Series.PathBuilder}
 */
function spikes(plot, series, first, last) {
  const path = new Path2D();
  const pixel = uPlot.pxRatio;
  const floor = plot.valToPos(0, "y", true);
  for (let index = first; index <= last; index++) {
    const value = plot.data[series][index];
    if (value == null) continue;
    const x = Math.round(plot.valToPos(plot.data[0][index], "x", true));
    const y = plot.valToPos(value, "y", true);
    path.rect(x, y, pixel, floor - y);
    path.rect(x - pixel, y - pixel, 3 * pixel, 3 * pixel);
  }
  return { fill: path };
}

/**
 * A series has values at its own times only, so the legend shows its nearest one within reach.
 * @type {uPlot.Cursor.DataIdxRefiner}
 */
function nearestValue(plot, series, hovered, time) {
  const reach = 20;
  const cursor = plot.valToPos(time, "x");
  const distance = (/** @type {number} */ index) => Math.abs(plot.valToPos(plot.data[0][index], "x") - cursor);
  const candidates = [-1, 1].flatMap((step) => {
    for (let index = hovered; distance(index) < reach; index += step) {
      if (plot.data[series][index] != null) return [index];
    }
    return [];
  });
  return candidates.sort((a, b) => distance(a) - distance(b))[0] ?? hovered;
}

class Timeline {
  /** @param {PageData} report */
  constructor(report) {
    this.report = report;
    this.whole = { min: report.from, max: Math.max(report.to, report.from + 0.001) };
    this.range = this.whole;
    /** @type {uPlot[]} */
    this.plots = [];
    byId("timeline").hidden = report.charts.length === 0;
    byId("reset").addEventListener("click", () => this.zoom(this.whole));
    new ResizeObserver(() => {
      for (const plot of this.plots) plot.setSize({ width: byId("charts").clientWidth, height: CHART_HEIGHT });
    }).observe(byId("charts"));
  }

  /** Draws everything anew, in the current theme. */
  draw() {
    for (const plot of this.plots) plot.destroy();
    byId("charts").replaceChildren();
    this.plots = this.report.charts.map((chart) => this.plot(chart));
    this.zoom(this.range);
  }

  /** @param {{min: number, max: number}} range */
  zoom(range) {
    this.range = range;
    for (const plot of this.plots) plot.setScale("x", range);
    byId("reset").toggleAttribute("disabled", range === this.whole);
    this.describe(null);
  }

  /**
   * Zooms to a stretch and a little around it, and brings the charts into view.
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const margin = Math.max(1, (to - from) / 2);
    this.zoom({ min: Math.max(this.whole.min, from - margin), max: Math.min(this.whole.max, to + margin) });
    byId("timeline").scrollIntoView();
  }

  /**
   * Names the time under the cursor or, without one, the stretch on show.
   * @param {number | null} time
   */
  describe(time) {
    const { epoch, from, runs } = this.report;
    const { min, max } = this.range;
    const stretch = runs.length > 0 ? "runs laid end to end" : `--from ${min.toFixed(3)}s --to ${max.toFixed(3)}s`;
    const clock = time === null || epoch === null ? "" : ` (${new Date(epoch + (time - from) * 1000).toLocaleString()})`;
    byId("range").textContent = time === null ? stretch : `${time.toFixed(3)}s${clock}`;
  }

  /** @param {Chart} chart */
  plot(chart) {
    const style = getComputedStyle(document.documentElement);
    const [faint, line, palette] = ["--faint", "--line", "--series"].map((name) => style.getPropertyValue(name));
    const colours = palette.split(",").map((colour) => colour.trim());
    const axis = { stroke: faint, font: "11px system-ui, sans-serif", grid: { stroke: line, width: 1 }, ticks: { show: false } };
    const caption = element("div", "caption", element("h3", "", chart.title));
    if (chart.thinned) caption.append(element("span", "hint", "thinned; every peak is kept"));
    const holder = byId("charts").appendChild(element("div", "chart", caption));

    /** @type {(series: Series, index: number) => uPlot.Series} */
    const look = (series, index) => {
      const isBackdrop = index > 0 && ["All", "Committed"].includes(series.label);
      const colour = isBackdrop ? faint : colours[index % colours.length];
      const shapes = {
        spikes: { paths: spikes, fill: colour, width: 0 },
        steps: { paths: uPlot.paths.stepped?.({ align: 1 }), fill: isBackdrop ? undefined : `${colour}30` },
        line: {},
      };
      return {
        label: series.label,
        stroke: colour,
        width: isBackdrop ? 1 : 1.25,
        dash: isBackdrop ? [3, 3] : undefined,
        spanGaps: true,
        points: { show: series.shape === "line" && series.t.length === 1 },
        value: (_, value) => (value == null ? "" : inUnit(value, chart.unit)),
        ...shapes[series.shape],
      };
    };

    /** @type {uPlot.Options} */
    const options = {
      width: holder.clientWidth,
      height: CHART_HEIGHT,
      padding: [8, 16, 0, 0],
      scales: { x: { time: false }, y: { range: (_, __, max) => [0, (max || 1) * 1.05] } },
      axes: [
        { ...axis, size: 22, gap: 2, space: 80, values: (_, times) => times.map((time) => `${Number(time.toFixed(6))}s`) },
        {
          ...axis,
          size: 72,
          space: 22,
          incrs: chart.unit.startsWith("bytes") ? BINARY_STEPS : undefined,
          values: (_, values) => values.map((value) => inUnit(value, chart.unit)),
        },
      ],
      series: [{}, ...chart.series.map(look)],
      legend: {
        mount: (_, legend) => void caption.append(legend),
        markers: { width: 0, fill: (_, index) => String(look(chart.series[index - 1], index - 1).stroke) },
      },
      cursor: {
        y: false,
        sync: { key: "time", setSeries: false },
        drag: { setScale: false },
        dataIdx: nearestValue,
        bind: { dblclick: () => () => (this.zoom(this.whole), null) },
      },
      hooks: {
        setSelect: [(plot) => this.zoomToSelection(plot)],
        setCursor: [(plot) => this.describe((plot.cursor.left ?? -1) < 0 ? null : plot.posToVal(plot.cursor.left ?? 0, "x"))],
        draw: [(plot) => this.markRuns(plot, faint)],
      },
    };
    return new uPlot(options, uPlot.join(chart.series.map((series) => [series.t, series.values])), holder);
  }

  /** @param {uPlot} selected */
  zoomToSelection(selected) {
    const { left, width } = selected.select;
    if (width < 3) return;
    const range = { min: selected.posToVal(left, "x"), max: selected.posToVal(left + width, "x") };
    for (const plot of this.plots) plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    this.zoom(range);
  }

  /**
   * @param {uPlot} plot
   * @param {string} colour
   */
  markRuns(plot, colour) {
    plot.ctx.save();
    plot.ctx.fillStyle = colour;
    for (const time of this.report.runs.filter((time) => time > this.range.min && time < this.range.max)) {
      plot.ctx.fillRect(plot.valToPos(time, "x", true), plot.bbox.top, uPlot.pxRatio, plot.bbox.height);
    }
    plot.ctx.restore();
  }
}
