// Every page works without this. It adds copy buttons, ticking clocks and live updates.
"use strict";

const FETCH_TIMEOUT_MS = 15000;
const MAX_RETRY_MS = 15000;

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function showCopyButtons(root) {
  for (const button of all("button.copy", root)) button.hidden = false;
}

async function copy(button) {
  const code = button.parentElement.querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // Over plain HTTP there is no clipboard to write to.
    getSelection().selectAllChildren(code);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function duration(total) {
  const [hours, minutes, seconds] = [total / 3600, (total / 60) % 60, total % 60].map(Math.floor);
  if (hours) return `${hours}h ${minutes}m`;
  return minutes ? `${minutes}m ${seconds}s` : `${seconds}s`;
}

function tick() {
  for (const clock of all("[data-since]")) {
    clock.textContent = duration(Math.max(0, (Date.now() - Date.parse(clock.dataset.since)) / 1000));
  }
}

// Names each element so that it can be found again in new content. Elements that look the same are
// told apart by their row, and then by their order.
function byIdentity(selector, region) {
  const found = new Map();
  for (const element of all(selector, region)) {
    const own = element.getAttribute("href") ?? element.ariaLabel ?? element.textContent;
    let identity = `${element.closest("li[id]")?.id} ${own}`;
    while (found.has(identity)) identity += "+";
    found.set(identity, element);
  }
  return found;
}

// Swaps in a region's new content, keeping the focus and which sections are expanded.
function replace(region, fresh) {
  const FOCUSABLE = "a, button, summary, [tabindex]";
  const focused = document.activeElement;
  const before = byIdentity(FOCUSABLE, region);
  region.replaceChildren(...fresh.childNodes);
  showCopyButtons(region);
  const after = byIdentity(FOCUSABLE, region);
  for (const [identity, old] of before) {
    if (old.matches("summary") && after.has(identity)) after.get(identity).parentElement.open = old.parentElement.open;
  }
  for (const [identity, old] of before) {
    if (old === focused) after.get(identity)?.focus({ preventScroll: true });
  }
}

// Returns a function that brings the page up to date, and throws if it cannot.
function updater() {
  const served = new Map(all("[data-live]").map((region) => [region.id, region.innerHTML]));
  return async () => {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
    // The visitor may no longer see this page.
    if ([401, 403, 404].includes(response.status)) return location.reload();
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const regions = all("[data-live]", page);
    if (regions.map((region) => region.id).join() !== [...served.keys()].join()) return location.reload();
    document.title = page.title;
    for (const fresh of regions.filter((region) => served.get(region.id) !== region.innerHTML)) {
      served.set(fresh.id, fresh.innerHTML);
      replace(document.getElementById(fresh.id), fresh);
    }
  };
}

// The stream says when something has changed. The timer keeps times such as "5 min ago" true, and
// follows what the stream does not.
function keepCurrent({ stream: url, refreshSeconds }, toggle) {
  const update = updater();
  let stream, reconnect, timer, paused, fetching, changedMeanwhile;
  let failures = 0;
  const isStopped = () => paused || document.hidden;

  function showState() {
    let [tone, text] = ["pass", "Pause live updates"];
    if (isStopped()) [tone, text] = ["skip", "Resume live updates"];
    else if (failures > 0) [tone, text] = ["warn", "Out of date, trying again"];
    else if (stream.readyState !== EventSource.OPEN) [tone, text] = ["wait", "Reconnecting"];
    Object.assign(toggle, { hidden: false, className: `live ${tone}`, textContent: text });
  }

  async function refresh() {
    changedMeanwhile = fetching;
    if (fetching || isStopped()) return;
    clearTimeout(timer);
    fetching = true;
    try {
      await update();
      failures = 0;
    } catch {
      failures += 1;
    }
    fetching = false;
    showState();
    if (failures > 0) timer = setTimeout(refresh, Math.min(500 * 2 ** failures, MAX_RETRY_MS));
    else timer = setTimeout(refresh, changedMeanwhile ? 0 : refreshSeconds * 1000);
  }

  // Browsers allow only a few connections to each host, so a hidden tab closes its stream.
  function connect() {
    stream?.close();
    clearTimeout(reconnect);
    if (!isStopped()) {
      stream = new EventSource(url);
      stream.onopen = showState;
      stream.onmessage = refresh;
      stream.onerror = () => {
        if (stream.readyState === EventSource.CLOSED) reconnect = setTimeout(connect, MAX_RETRY_MS);
        showState();
        refresh();
      };
    }
    showState();
  }

  toggle.addEventListener("click", () => {
    paused = !paused;
    connect();
  });
  document.addEventListener("visibilitychange", connect);
  setInterval(() => {
    if (!paused) tick();
  }, 1000);
  connect();
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("button.copy")) copy(target);
});

// Leaves empty filters out of the URL, so that it is short enough to share.
document.querySelector("form.filters")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

const settings = document.querySelector("main").dataset;
if (settings.stream) keepCurrent(settings, document.getElementById("live"));
showCopyButtons(document);
document.querySelector(".tabs [aria-current]")?.parentElement.scrollTo({
  left: document.querySelector(".tabs [aria-current]").offsetLeft - 100,
});
