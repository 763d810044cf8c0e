// Moving between pages, and telling the server what the user does.

document.documentElement.lang = "en";

function currentScreen() {
  const name = location.hash.slice(1);
  return document.getElementById(`${name}_screen`) ? name : "data";
}

let worked = false;

let sent = 0;

function send(...event) {
  worked = true;
  document.body.classList.add("waiting");
  Shiny.setInputValue("event", [++sent, currentScreen(), ...event], { priority: "event" });
}

function showScreen() {
  for (const link of document.querySelectorAll("nav a")) {
    const screen = document.getElementById(`${link.hash.slice(1)}_screen`);
    const hidden = link.hash !== `#${currentScreen()}`;
    link.ariaCurrent = hidden ? null : "page";
    if (screen.hidden === hidden) continue;
    screen.hidden = hidden;
    // Shiny works only on the outputs that it knows to be in view.
    $(screen).trigger(hidden ? "hidden" : "shown");
    if (!hidden) document.title = `${link.textContent} · Inoculum`;
  }
}

addEventListener("hashchange", () => {
  showScreen();
  dispatchEvent(new Event("resize"));
});
showScreen();

function valuesOf(control) {
  if (control.type !== "checkbox") return [control.value];
  const boxes = [...control.closest(".screen").querySelectorAll("[type=checkbox]:checked")];
  return boxes.filter((box) => box.name === control.name && box.dataset.form === control.dataset.form).map((box) => box.value);
}

document.addEventListener("change", ({ target }) => {
  if (target.dataset.form && target.type !== "range") send("answer", target.dataset.form, target.name, ...valuesOf(target));
});

// A slider has one question out at a time, so that the charts follow the hand and never replay its path.
let moved = null;
let asked = false;

function askNext() {
  asked = Boolean(moved);
  if (moved) send("answer", moved.dataset.form, moved.name, moved.dataset.stops.split(" ")[moved.value]);
  moved = null;
}

document.addEventListener("input", ({ target }) => {
  if (target.type !== "range") return;
  moved = target;
  if (!asked) askNext();
});

// The server numbers its replies, so the page knows when it has caught up.
document.getElementById("heard").addEventListener("patched", ({ target }) => {
  if (Number(target.textContent) < sent) return;
  document.body.classList.remove("waiting");
  if (asked) requestAnimationFrame(askNext);
});

document.addEventListener("patched", ({ target }) => {
  if (!target.id.endsWith("_main")) return;
  // A new result, or a new table, is read from its top.
  const subject = target.querySelector("[data-subject-key]")?.dataset.subjectKey;
  if (subject !== target.dataset.shown) target.parentNode.scrollTop = 0;
  if (subject) target.dataset.shown = subject;
  else delete target.dataset.shown;
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.dataset.screen) send("start", event.target.dataset.screen);
});

// The second half of a double click must not land on what the first put there, such as Cancel or a run.
let clicked = null;
document.addEventListener(
  "click",
  (event) => {
    const control = event.target.closest("button, label");
    if (event.detail < 2 || control === clicked) return (clicked = control);
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.verb) send(button.dataset.verb, button.dataset.subject);
  if (button?.hasAttribute("data-copy")) {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
});

$(document).one("shiny:idle", () => setTimeout(window.loadCharts, 300));
$(document).on("shiny:disconnected", () => {
  document.getElementById("stopped").hidden = false;
  worked = false;
});
// The work lives only as long as its tab.
addEventListener("beforeunload", (event) => worked && event.preventDefault());
