// Keeps a page current, and sends its forms without leaving it. Every page also works without this.

const REFRESH_GAP_MS = 300;
const LONGEST_GAP_MS = 5000;
const REST_PER_LOAD = 4; // A slow page of a busy yard must leave the yard most of its time.
const RECONNECT_MS = 3000;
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
  return region.matches("[data-edited], :has([data-edited])") || (!selection.isCollapsed && region.contains(selection.anchorNode));
}

const idOf = (element) => element.getAttribute("id"); // A form's `id` may be one of its fields.

function isSameBox(old, fresh) {
  const isOneThing = fresh.matches("form, a, button, select, textarea");
  return idOf(fresh) && !isOneThing && old.cloneNode().isEqualNode(fresh.cloneNode());
}

// What has not changed is left alone, so it keeps its scrolling and a screen reader does not say it again.
function patch(parent, fresh) {
  const spare = [...parent.children];
  const wanted = [...fresh.childNodes].map((node) => {
    const at = node instanceof Element ? spare.findIndex((old) => old.isEqualNode(node) || isSameBox(old, node)) : -1;
    if (at < 0) return node;
    const [kept] = spare.splice(at, 1);
    if (!kept.isEqualNode(node)) patch(kept, node);
    return kept;
  });
  for (const node of [...parent.childNodes]) if (!wanted.includes(node)) node.remove();
  wanted.forEach((node, at) => node === parent.childNodes[at] || parent.insertBefore(node, parent.childNodes[at] ?? null));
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
  patch(region, fresh);
  if (position >= 0 && document.activeElement !== focused) {
    // Never a neighbour that has moved into its place, which Enter might then approve.
    const isSame = (each) => each.isEqualNode(focused) && (!each.form || each.form.isEqualNode(focused.form));
    const same = document.getElementById(focused.id) ?? focusable().find(isSame);
    region.tabIndex = -1;
    (same ?? region).focus({ preventScroll: true });
  }
  region.dispatchEvent(new Event("refreshed", { bubbles: true }));
}

let heldBack = false;

async function load() {
  const response = await fetch(location.href);
  if (response.status === 401) return location.reload();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  heldBack = false;
  for (const region of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(idOf(region));
    if (isInUse(region)) heldBack = true;
    else if (fresh) replace(region, fresh);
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
    const began = performance.now();
    await load().catch(() => (connection.hidden = false));
    const gap = Math.max(REFRESH_GAP_MS, Math.min(LONGEST_GAP_MS, REST_PER_LOAD * (performance.now() - began)));
    await new Promise((resume) => setTimeout(resume, gap));
  }
  loading = false;
}

function catchUp() {
  if (heldBack && ![...document.querySelectorAll("[data-live]")].some(isInUse)) refresh();
}

// The guard and a proxy do not answer in JSON.
async function outcome(response) {
  const type = response.headers.get("Content-Type") ?? "";
  if (type.startsWith("application/json")) return response.json();
  if (response.status === 413) return { said: "That is too long. A form may hold 1 MB." };
  return { said: type.startsWith("text/plain") ? await response.text() : `That failed (HTTP ${response.status}).` };
}

async function send(form, submitter) {
  const body = new URLSearchParams(new FormData(form, submitter));
  const url = submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? "";
  const response = await fetch(url, { method: "POST", body, headers: { Accept: "application/json" } });
  const { said, go } = await outcome(response);
  if (go) {
    sessionStorage.said = said;
    const to = new URL(go, location);
    const isHere = to.pathname === location.pathname && to.search === location.search;
    location.assign(to);
    if (isHere && to.hash) location.reload(); // Going to a part of this page loads nothing.
    return;
  }
  say(said, !response.ok);
  if (response.ok) {
    if (form.dispatchEvent(new CustomEvent("sent", { detail: body, cancelable: true }))) form.reset();
    delete form.dataset.edited;
  }
  refresh();
}

function isEdited(field) {
  if (field.options) return true;
  if (field.type === "checkbox" || field.type === "radio") return field.checked !== field.defaultChecked;
  return field.matches("input, textarea") && field.value !== field.defaultValue;
}

document.addEventListener("input", ({ target: { form } }) => {
  form?.toggleAttribute("data-edited", [...form.elements].some(isEdited));
  catchUp();
});
document.addEventListener("reset", ({ target }) => {
  delete target.dataset.edited;
  catchUp();
});
document.addEventListener("selectionchange", catchUp);

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) return;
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
    // The browser tries again by itself only if it got no answer, and a proxy gives one.
    if (stream.readyState === EventSource.CLOSED) setTimeout(follow, RECONNECT_MS);
  };
  stream.onmessage = refresh;
  stream.addEventListener("heartbeat", refresh); // "5 min ago" goes stale by itself.
}

document.addEventListener("visibilitychange", follow);
follow();
// Not scrollIntoView, which would also move the place where Tab begins.
for (const link of document.querySelectorAll("nav > [aria-current]")) {
  const [row, own] = [link.parentElement, link].map((each) => each.getBoundingClientRect());
  link.parentElement.scrollLeft += own.left - row.left - (row.width - own.width) / 2;
}
say(sessionStorage.said ?? "");
sessionStorage.removeItem("said");
