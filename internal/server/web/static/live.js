// Keeps a page that has data-changes up to date. The server renders every version; this
// only waits for a change, fetches the page again and patches what differs.

const page = document.getElementById("page");
const connection = document.getElementById("connection");
const shortestPause = 1000;
const longestPause = 15000;
// The server answers a poll within ten seconds, so a longer silence means that it hangs.
const longestSilence = 15000;

// Nodes that stay are never moved or replaced, so focus, selection, scroll and typed text stay too.
function patch(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && name !== "aria-busy" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }

  const keyOf = (child) => `${child.nodeName}#${child.id ?? ""}`;
  const spare = new Map();
  for (const child of node.childNodes) {
    if (!spare.has(keyOf(child))) spare.set(keyOf(child), []);
    spare.get(keyOf(child)).push(child);
  }
  const children = [...wanted.childNodes].map((child) => {
    const kept = spare.get(keyOf(child))?.shift();
    if (kept) patch(kept, child);
    return kept ?? child;
  });
  for (const gone of [...spare.values()].flat()) gone.remove();
  let next = node.firstChild;
  for (const child of children) {
    // Where the order differs, it is the text between elements that gives way.
    while (next && next !== child && next.nodeType === Node.TEXT_NODE) {
      const text = next;
      next = next.nextSibling;
      text.remove();
    }
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child, next);
  }
}

function report(state, words) {
  connection.className = state;
  if (connection.textContent !== words) connection.textContent = words;
}

// Resolves to how long the page took to fetch and patch.
async function refresh(signal, waitForChange) {
  const ask = (address) => fetch(address, { signal: AbortSignal.any([signal, AbortSignal.timeout(longestSilence)]), redirect: "manual" });
  if (waitForChange) await ask(page.dataset.changes);
  const began = performance.now();
  const response = await ask(location.href);
  // Signed out, or what the page shows is gone: the server has a page that says so.
  const gone = response.type === "opaqueredirect" || [404, 410].includes(response.status);
  // If a form of this page is the cause, a reload would take the place of its answer.
  if (gone && !page.querySelector("[aria-busy]")) location.reload();
  if (!response.ok) throw new Error(response.statusText);
  patch(page, new DOMParser().parseFromString(await response.text(), "text/html").getElementById("page"));
  return performance.now() - began;
}

async function follow(signal, stale) {
  let pause = shortestPause;
  while (!signal.aborted && page.dataset.changes) {
    try {
      // However busy the project, a page spends at most a tenth of its time refreshing.
      pause = Math.min(Math.max(shortestPause, 9 * (await refresh(signal, !stale))), longestPause);
      stale = false;
      // A page that has nothing left to follow, as that of a run which has ended, stops asking.
      if (page.dataset.changes) report("live", "Live");
      else report("", "");
    } catch {
      if (signal.aborted) return;
      stale = true;
      pause = Math.min(2 * pause, longestPause);
      report("lost", "Reconnecting");
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

// A hidden tab asks for nothing: it frees its connection and lets the local server go idle.
let following;
function followWhileVisible(stale) {
  following?.abort();
  following = new AbortController();
  if (!document.hidden) follow(following.signal, stale);
}

if (page.dataset.changes) {
  report("live", "Live");
  followWhileVisible(false);
  document.addEventListener("visibilitychange", () => followWhileVisible(true));
}
