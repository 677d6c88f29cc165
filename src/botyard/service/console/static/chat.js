// The chat's keys, its scrolling, and the reply that is still being written.

const PREVIEW_GAP_MS = 300;
const NEAR_THE_END_PX = 40;
const [composer, text, commands, scroller, thread] = ["composer", "text", "commands", "scroller", "thread"].map((id) =>
  document.getElementById(id),
);

// Only scrolling up lets go of the end, as a scroll event can also come after the thread has grown.
let following = true;
let lastTop = 0;

function keepUp() {
  if (!following) return;
  scroller.scrollTop = scroller.scrollHeight;
  lastTop = scroller.scrollTop; // The event comes a frame later, when the reader may have scrolled back.
}

scroller.addEventListener("scroll", () => {
  const { scrollHeight, scrollTop, clientHeight } = scroller;
  following = scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX || (following && scrollTop >= lastTop);
  lastTop = scrollTop;
});
const sizes = new ResizeObserver(keepUp);
sizes.observe(thread);
sizes.observe(scroller);

function offerCommands() {
  const typed = text.value.toLowerCase();
  for (const item of commands.children) item.hidden = !(typed && item.firstChild.value.startsWith(typed));
  commands.hidden = !commands.querySelector("li:not([hidden])");
}

text.addEventListener("input", offerCommands);
commands.addEventListener("click", ({ target }) => {
  const chosen = target.closest("button");
  if (!chosen) return;
  text.value = `${chosen.value} `;
  text.focus();
  offerCommands();
});

// A phone's keyboard has no Shift-Enter, so there Enter begins a line and the button sends.
text.addEventListener("keydown", (event) => {
  if (event.key === "Escape") commands.hidden = true;
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  if (text.value.trim()) composer.requestSubmit();
});

// In place of a reset, which would take with it whatever was typed while the message was on its way.
composer.addEventListener("sent", (event) => {
  event.preventDefault();
  const sent = event.detail.get("text");
  if (text.value.startsWith(sent)) text.value = text.value.slice(sent.length);
  composer.elements.key.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
  following = true;
  keepUp();
  offerCommands();
});

// A refresh takes the preview away, in the same step as it brings the reply.
async function showPreview() {
  const preview = document.getElementById("preview");
  if (!preview || document.hidden) return;
  const response = await fetch(preview.dataset.url);
  const { body } = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.ok && body.children.length && body.innerHTML !== preview.innerHTML) preview.replaceChildren(...body.childNodes);
}

(async () => {
  while (true) {
    await new Promise((resume) => setTimeout(resume, PREVIEW_GAP_MS));
    await showPreview().catch(() => {}); // The menu says when the yard is gone.
  }
})();
