// Pixel positions and drawn labels, for which plotly.js has no public interface.

// `name` is "xaxis" or "yaxis". `pixel` counts from the start of the axis, which lies `start` pixels into the plot.
const axisOf = (plot, name) => {
  const axis = plot._fullLayout[name];
  return { start: axis._offset, length: axis._length, pixel: (index) => axis.l2p(index) };
};

const cellLabels = (plot) => plot.querySelectorAll(".heatmap-label text");

