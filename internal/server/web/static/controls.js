// Small comforts. Every page works without them.

// A reload should neither repeat a notice nor make a second token.
const address = new URL(document.querySelector("[data-shown-once]")?.dataset.shownOnce ?? location.href, location.href);
address.searchParams.delete("done");
if (address.href !== location.href) history.replaceState(null, "", address);

// The server writes times in this zone.
document.cookie = `overlane_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;

// A double click is one click. A server answers a repeated form only once, but the repeat could reach another.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  // The page is still here if its user stopped the request, or came back to it.
  setTimeout(() => (form.ariaBusy = null), 5000);
});

for (const button of document.querySelectorAll("[data-copies]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copies).textContent);
    button.textContent = "Copied";
  });
}

// The matrix is one tab stop; the arrow keys move within it.
const steps = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
document.addEventListener("keydown", (event) => {
  const from = event.target.closest(".matrix td");
  if (!from || !steps[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [down, right] = steps[event.key];
  const linkAt = (distance) =>
    from.closest("table").rows[from.parentElement.rowIndex + distance * down]?.cells[from.cellIndex + distance * right]?.querySelector("a");
  // A branch's own cell is empty, and is stepped over.
  (linkAt(1) ?? linkAt(2))?.focus();
});
