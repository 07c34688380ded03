// Owns one Plotly figure, so that clicks on heatmap cells reach Python and the node survives a rerun.
// Streamlit calls this again for new data or a new theme, with no cleanup in between.

const CONFIG = {
  showSendToCloud: false,
  displaylogo: false,
  responsive: true,
  doubleClick: false,
  showTips: false,
  showAxisDragHandles: false,
  modeBarButtons: [["toImage"]],
};

const nextFrame = () => new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));

// Charts that wait for plotly.js go on one frame after another, so that the first is seen before the rest are drawn.
const plotlyLoaded = async () => {
  if (window.Plotly) return;
  while (!window.Plotly) await new Promise((resume) => setTimeout(resume, 20));
  const turn = window.explorerTurn ?? Promise.resolve();
  window.explorerTurn = turn.then(nextFrame);
  await turn;
};

// Cell i spans i ± 0.5. The result is half-open.
const cellsOf = (axis) => {
  const [low, high] = [...axis.range].sort((a, b) => a - b);
  return [Math.floor(low + 0.5), Math.ceil(high + 0.5)];
};

// Outlines element `address` of a linked picture, or the nearest edge if it is out of view.
const markElement = (plot, address) => {
  const { meta } = plot.layout;
  const span = (axis, index) => {
    const centre = Math.min(Math.max(axis.pixel(index), 0), axis.length);
    const size = Math.max(Math.abs(axis.pixel(1) - axis.pixel(0)), 9);
    return [axis.start + centre - size / 2, size, centre === axis.pixel(index)];
  };
  const [left, width, acrossInView] = span(axisOf(plot, "xaxis"), address % meta.columns);
  const [top, height, downInView] = span(axisOf(plot, "yaxis"), Math.floor(address / meta.columns));
  const mark = plot.appendChild(document.createElement("div"));
  mark.className = acrossInView && downInView ? "explorer-mark" : "explorer-mark out-of-view";
  mark.dataset.address = address;
  mark.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
};

// The server sizes the numbers in cells for a wide page. On a narrower one they shrink, and then go.
const fitNumbers = (plot) => {
  const [xaxis, { meta }] = [axisOf(plot, "xaxis"), plot.layout];
  const size = Math.min(meta.numbers.size, Math.abs(xaxis.pixel(1) - xaxis.pixel(0)) / (0.66 * meta.numbers.digits));
  for (const label of cellLabels(plot)) label.style.fontSize = `${size < 6 ? 0 : size}px`;
};

const clearMarks = () => document.querySelectorAll(".explorer-mark").forEach((mark) => mark.remove());

const markLinked = (plot, link, customdata) => {
  clearMarks();
  for (const other of document.querySelectorAll(".explorer-chart")) {
    const address = customdata?.[other === plot ? 0 : 1];
    if (other.layout?.meta?.link === link && address >= 0) markElement(other, address);
  }
};

export default function ({ data, parentElement, setTriggerValue }) {
  const plot = parentElement.querySelector(".explorer-chart");
  const figure = JSON.parse(data.figure);
  const meta = figure.layout.meta ?? {};
  const style = getComputedStyle(plot);
  const ink = style.getPropertyValue("--st-text-color").trim();
  figure.layout.font = { color: ink, family: style.fontFamily, size: 12 };
  figure.layout.modebar = { bgcolor: "rgba(0,0,0,0)", color: ink };
  figure.layout.dragmode = meta.zoom ? "zoom" : false;
  plot.style.height = `${figure.layout.height}px`;
  plot.dataset.name = data.name;
  const drawing = `${ink} ${data.figure}`;
  const changed = plot.drawing !== drawing;
  plot.drawing = drawing;
  if (changed) {
    plot.dataset.painted = "no";
    clearMarks();
  }

  (async () => {
    await plotlyLoaded();
    if (plot.drawing !== drawing) return;
    if (changed) await Plotly.react(plot, figure.data, figure.layout, CONFIG);
    if (!plot.removeAllListeners) return;
    for (const event of ["click", "relayout", "hover", "unhover", "afterplot"]) plot.removeAllListeners(`plotly_${event}`);
    if (meta.numbers) {
      fitNumbers(plot);
      plot.on("plotly_afterplot", () => plot.layout.meta?.numbers && fitNumbers(plot));
    }
    if (meta.link) {
      plot.on("plotly_hover", ({ points }) => markLinked(plot, meta.link, points[0].customdata));
      plot.on("plotly_unhover", clearMarks);
    }
    plot.on("plotly_click", ({ points }) => {
      if (meta.pick && points[0].customdata) setTriggerValue("pick", Array.from(Object.values(points[0].customdata)));
    });
    plot.on("plotly_relayout", (change) => {
      if (!meta.zoom || !Object.keys(change).some((key) => /^[xy]axis\.range/.test(key))) return;
      plot.drawing = null;
      setTriggerValue("zoom", [...cellsOf(plot.layout.yaxis), ...cellsOf(plot.layout.xaxis)]);
    });
    if (!plot.watcher) {
      plot.watcher = new ResizeObserver(() => plot.offsetWidth && Plotly.Plots.resize(plot));
      plot.watcher.observe(plot);
    }
    plot.dataset.painted = "yes";
  })();
}
