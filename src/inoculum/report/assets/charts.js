// Draws each .chart from the figure inside it, one at a time so that the page stays responsive.
const saveAs = (format) => ({
  name: `Save as ${format.toUpperCase()}`,
  icon: format === "svg" ? Plotly.Icons.disk : Plotly.Icons.camera,
  click: (chart) => Plotly.downloadImage(chart, { format, filename: "chart", scale: format === "png" ? 4 : 1 }),
});

window.chartOptions = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [[saveAs("svg"), saveAs("png")], ["zoom2d", "resetScale2d"]],
};

window.drawCharts = async (root) => {
  for (const chart of root.querySelectorAll(".chart")) {
    const source = chart.querySelector(":scope > script");
    if (!source) continue;
    const figure = JSON.parse(source.textContent);
    source.remove();
    await Plotly.newPlot(chart, figure.data, figure.layout, window.chartOptions);
    chart.classList.add("drawn");
    await new Promise((resume) => setTimeout(resume));
  }
};

window.drawCharts(document);
