// Draws a .chart from its figure's JSON, with buttons that save it for a publication.
const saveAs = (format) => ({
  name: `Save as ${format.toUpperCase()}`,
  icon: format === "svg" ? Plotly.Icons.disk : Plotly.Icons.camera,
  click: (chart) =>
    Plotly.downloadImage(chart, {
      format,
      filename: "chart",
      width: chart.clientWidth,
      height: chart.clientHeight,
      scale: format === "png" ? 4 : 1,
    }),
});

const chartOptions = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [[saveAs("svg"), saveAs("png")], ["zoom2d", "resetScale2d"]],
};

const atOnce = { mode: "immediate", transition: { duration: 0 }, frame: { duration: 0, redraw: false } };

window.drawChart = async (chart, json) => {
  const figure = JSON.parse(json);
  const frame = figure.layout.meta === "lines move" && JSON.stringify([figure.layout, figure.data.length]);
  const kept = frame && frame === chart.frame;
  chart.frame = frame;
  // Moving the lines in a frame that stays as it is takes a fraction of the time of drawing it again.
  if (kept) await Plotly.animate(chart, { data: figure.data }, atOnce).catch(() => {});
  else await Plotly.react(chart, figure.data, figure.layout, chartOptions);
  chart.classList.add("drawn");
};

// A report draws all its charts, to be ready for printing, but one at a time so that it stays responsive.
(async () => {
  for (const source of document.querySelectorAll(".report-file .chart > script")) {
    const chart = source.parentNode;
    source.remove();
    await window.drawChart(chart, source.textContent);
    await new Promise((resume) => setTimeout(resume));
  }
})();
