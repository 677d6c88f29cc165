// Keeps a page current, and sends its forms without leaving it. Every page also works without this.

const REFRESH_GAP_MS = 300;
const toast = document.getElementById("toast");
const connection = document.getElementById("connection");

function say(text, failed = false) {
  toast.textContent = text;
  toast.className = failed ? "bad" : "";
  clearTimeout(say.timer);
  say.timer = setTimeout(() => (toast.textContent = ""), failed ? 12000 : 4000);
}

function isInUse(region) {
  const selection = getSelection();
  return region.querySelector("form[data-edited]") || (!selection.isCollapsed && region.contains(selection.anchorNode));
}

// A region is an element with an id and `data-live`. Open <details> and the focus are kept by their ids.
function replace(region, fresh) {
  for (const details of region.querySelectorAll("details[id]")) {
    fresh.querySelector(`#${CSS.escape(details.id)}`)?.toggleAttribute("open", details.open);
  }
  if (region.innerHTML === fresh.innerHTML) return;
  const focusable = () => [...region.querySelectorAll("a, button, input, select, textarea, summary")];
  const focused = document.activeElement;
  const position = focusable().indexOf(focused);
  region.replaceChildren(...fresh.childNodes);
  if (position >= 0) {
    // Never a neighbour that has moved into its place, which Enter might then approve.
    const same = document.getElementById(focused.id) ?? focusable().find((each) => (each.form ?? each).isEqualNode(focused.form ?? focused));
    region.tabIndex = -1;
    (same ?? region).focus({ preventScroll: true });
  }
  region.dispatchEvent(new Event("refreshed", { bubbles: true }));
}

async function load() {
  const response = await fetch(location.href);
  if (response.status === 401) return location.reload();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (fresh && !isInUse(region)) replace(region, fresh);
  }
}

let stale = false;
let loading = false;

async function refresh() {
  stale = true;
  if (loading) return;
  loading = true;
  while (stale) {
    stale = false;
    await load().catch(() => (connection.hidden = false));
    await new Promise((resume) => setTimeout(resume, REFRESH_GAP_MS));
  }
  loading = false;
}

async function send(form, submitter) {
  const body = new URLSearchParams(new FormData(form, submitter));
  const url = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const response = await fetch(url, { method: "POST", body, headers: { Accept: "application/json" } });
  const { said, go } = await response.json();
  if (go) {
    sessionStorage.said = said;
    return location.assign(go);
  }
  say(said, !response.ok);
  if (response.ok) {
    form.reset();
    delete form.dataset.edited;
  }
  refresh();
}

document.addEventListener("input", ({ target }) => target.form?.toggleAttribute("data-edited", true));

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  form.ariaBusy = "true";
  await send(form, event.submitter).catch(() => say("The yard did not answer. Is it running?", true));
  form.ariaBusy = null;
});

// A hidden tab lets go of its stream, as a browser opens only six connections to a host.
let stream;

function follow() {
  stream?.close();
  if (document.hidden || !document.querySelector("[data-live]")) return;
  stream = new EventSource("/live");
  stream.onopen = () => (connection.hidden = true);
  stream.onerror = () => {
    connection.hidden = false;
    refresh();
  };
  stream.onmessage = refresh;
}

document.addEventListener("visibilitychange", follow);
follow();
document.querySelector(".menu [aria-current]")?.scrollIntoView({ inline: "center", block: "nearest" });
say(sessionStorage.said ?? "");
sessionStorage.removeItem("said");
