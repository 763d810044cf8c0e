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

window.drawChart = async (chart, json) => {
  const figure = JSON.parse(json);
  await Plotly.react(chart, figure.data, figure.layout, chartOptions);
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
