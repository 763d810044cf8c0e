// Files come in by choosing, dropping or pasting, and go out by download.

const address = (query) => `files/${Shiny.shinyapp.config.sessionId}?${new URLSearchParams(query)}`;
const LARGEST = 200_000_001; // one byte past what the reader takes, so that it can say so

function say(near, message, className = "alert") {
  const alert = Object.assign(document.createElement("p"), { className, role: "alert", textContent: message });
  near.append(alert);
  alert.scrollIntoView({ block: "nearest" });
}

async function upload(slot, file) {
  document.body.classList.add("uploading");
  try {
    const reply = await fetch(address({ name: file.name }), { method: "POST", body: file.slice(0, LARGEST) });
    send("open", slot, await reply.text());
  } catch {
    say(document.querySelector(".screen:not([hidden]) .footer"), `'${file.name}' could not be opened. Choose a file, not a folder.`);
  } finally {
    document.body.classList.remove("uploading");
  }
}

const pasted = (slot, text) => upload(slot, new File([text], `pasted-${slot}.txt`));

async function download(button) {
  button.parentNode.querySelector("[role=alert]")?.remove();
  button.setAttribute("aria-busy", "true");
  try {
    const reply = await fetch(address({ key: button.dataset.download }));
    if (!reply.headers.has("Content-Disposition")) return say(button.parentNode, await reply.text());
    if (reply.headers.get("Notes")) say(button.parentNode, decodeURIComponent(reply.headers.get("Notes")), "hint");
    const href = URL.createObjectURL(await reply.blob());
    Object.assign(document.createElement("a"), { href, download: button.dataset.download.split("/").pop() }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } finally {
    button.removeAttribute("aria-busy");
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.type !== "file" || !target.files.length) return;
  upload(target.dataset.slot, target.files[0]);
  target.value = "";
});

const dialog = document.getElementById("paste");
const typed = {};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.download) download(button);
  if (button?.dataset.paste) {
    dialog.dataset.slot = button.dataset.paste;
    dialog.querySelector("textarea").value = typed[button.dataset.paste] ?? button.dataset.template;
    dialog.showModal();
  }
});

dialog.addEventListener("submit", ({ submitter }) => {
  const { slot } = dialog.dataset;
  dialog.close();
  if (submitter.value === "use") pasted(slot, (typed[slot] = dialog.querySelector("textarea").value));
});

document.addEventListener("paste", ({ target, clipboardData }) => {
  const text = clipboardData.getData("text");
  if (currentScreen() === "data" && !target.closest("[type=text], textarea") && text.trim().includes("\n")) pasted("data", text);
});

// A file dropped beside a zone goes to the page's last one. The browser would leave the app to show it.
const zoneFor = (target) =>
  target.closest?.("[data-drop]:not([data-drop=''])") ??
  [...document.querySelectorAll(".screen:not([hidden]) .fields > .live > .field > [data-drop]:not([data-drop=''])")].pop();

const unmark = () => document.querySelector(".over")?.classList.remove("over");

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  unmark();
  zoneFor(event.target)?.classList.add("over");
});
document.addEventListener("dragleave", unmark);
document.addEventListener("drop", (event) => {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  unmark();
  const slot = file.name.endsWith(".json") ? "model" : (zoneFor(event.target)?.dataset.drop ?? "data");
  if (slot === "data") location.hash = "data";
  if (slot === "model" && !document.querySelector(".screen:not([hidden]) [data-drop=model]")) location.hash = "profiler";
  upload(slot, file);
});
