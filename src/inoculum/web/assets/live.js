// Outputs are patched in place, so that focus, typing, a dragged slider and drawn charts survive an update.

const script = (src) =>
  new Promise((onload, onerror) =>
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })),
  );

// Plotly is large, and the first page has no chart, so it loads after the page is usable.
let plotly;
window.loadCharts = () => (plotly ??= script("plotly.js").then(() => script("report/charts.js")));

// A chart is drawn only while it is near the screen: a plate's report has hundreds of panels.
const waiting = new Map();
const nearby = new Set();

async function drawNearby() {
  await window.loadCharts();
  for (const [chart, figure] of waiting) {
    if (!nearby.has(chart)) continue;
    waiting.delete(chart);
    window.drawChart(chart, figure);
  }
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) nearby[isIntersecting ? "add" : "delete"](target);
    drawNearby();
  },
  { scrollMargin: "200px" },
);
const charts = new Map();

function showChart(chart, source) {
  const figure = source.textContent;
  source.remove();
  if (charts.get(chart) === figure) return;
  charts.set(chart, figure);
  waiting.set(chart, figure);
  chart.classList.remove("drawn");
  watcher.observe(chart);
}

function forgetRemovedCharts() {
  for (const chart of charts.keys()) {
    if (chart.isConnected) continue;
    for (const each of [charts, waiting, nearby]) each.delete(chart);
    watcher.unobserve(chart);
    window.Plotly?.purge(chart);
  }
}

const kind = (node) =>
  node.nodeType === Node.ELEMENT_NODE
    ? [node.nodeName, node.type, node.getAttribute("name"), node.dataset.form, node.getAttribute("class")?.split(" ")[0]].join()
    : node.nodeName;

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.classList.contains("chart")) {
    for (const name of ["style", "aria-label"]) old.setAttribute(name, fresh.getAttribute(name));
    showChart(old, fresh.firstElementChild);
    return;
  }
  const ticked = fresh.defaultChecked !== old.defaultChecked;
  const chosen = fresh.value;
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
  if (ticked) old.checked = fresh.defaultChecked;
  // The control in hand may be ahead of the server.
  if (old.matches("select, [type=text], [type=range]") && old !== document.activeElement) old.value = chosen;
}

function patchChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((node, place) => {
    const present = old.childNodes[place];
    if (!present) old.append(node);
    else if (kind(present) === kind(node)) patch(present, node);
    else present.replaceWith(node);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

class LiveOutput extends Shiny.OutputBinding {
  find(scope) {
    return $(scope).find(".live");
  }

  showProgress() {}

  renderValue(output, value) {
    const fresh = document.createElement("template");
    fresh.innerHTML = value?.html ?? "";
    const [said, focused] = [output.querySelector(".alert")?.textContent, output.contains(document.activeElement)];
    patchChildren(output, fresh.content);
    forgetRemovedCharts();
    for (const source of output.querySelectorAll(".chart > script")) showChart(source.parentNode, source);
    if (waiting.size) drawNearby();
    const problem = output.querySelector(".alert");
    if (problem && problem.textContent !== said) problem.parentNode.scrollIntoView({ block: "nearest" });
    // A button that gives way to another, as Fit does to Cancel, hands the keyboard on.
    if (focused && !output.contains(document.activeElement)) output.querySelector("button")?.focus({ preventScroll: true });
    output.dispatchEvent(new Event("patched", { bubbles: true }));
  }
}

Shiny.outputBindings.register(new LiveOutput(), "inoculum.live");
