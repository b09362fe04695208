// Every page works without this. It adds copy buttons, ticking clocks and live updates.
"use strict";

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

// Swaps in a region's new content, keeping the focus and which sections are expanded.
function replace(region, fresh) {
  const FOCUSABLE = "a, button, summary, [tabindex]";
  const identity = (element) => element.getAttribute("href") ?? element.textContent;
  const focused = region.contains(document.activeElement) ? identity(document.activeElement) : null;
  const unfolded = all("details", region).map((details) => details.open);
  region.replaceChildren(...fresh.childNodes);
  all("details", region).forEach((details, index) => (details.open = unfolded[index] ?? false));
  showCopyButtons(region);
  all(FOCUSABLE, region).find((element) => identity(element) === focused)?.focus({ preventScroll: true });
}

function keepCurrent(url, toggle) {
  const served = new Map(all("[data-live]").map((region) => [region.id, region.innerHTML]));
  let stream, retry, paused, fetching, stale;

  async function refresh() {
    // A change that is reported during a fetch gets another fetch afterwards.
    stale = fetching;
    if (fetching) return;
    fetching = true;
    try {
      const response = await fetch(location.href);
      if (!response.ok) return;
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const regions = all("[data-live]", page);
      if (regions.length !== served.size) return location.reload();
      for (const fresh of regions.filter((region) => served.get(region.id) !== region.innerHTML)) {
        served.set(fresh.id, fresh.innerHTML);
        replace(document.getElementById(fresh.id), fresh);
      }
    } catch {
      // The stream sends another event when the service is back.
    } finally {
      fetching = false;
      if (stale) refresh();
    }
  }

  function show(state, text) {
    Object.assign(toggle, { hidden: false, className: `live ${state}`, textContent: text });
  }

  // Browsers allow only a few connections to each host, so a hidden tab closes its stream.
  function connect() {
    stream?.close();
    clearTimeout(retry);
    if (paused || document.hidden) return show("skip", "Resume live updates");
    stream = new EventSource(url);
    stream.onopen = () => show("pass", "Pause live updates");
    stream.onmessage = refresh;
    stream.onerror = () => {
      show("wait", "Reconnecting");
      if (stream.readyState === EventSource.CLOSED) retry = setTimeout(connect, 15000);
    };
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

const stream = document.querySelector("main").dataset.stream;
if (stream) keepCurrent(stream, document.getElementById("live"));
showCopyButtons(document);
document.querySelector(".tabs [aria-current]")?.parentElement.scrollTo({
  left: document.querySelector(".tabs [aria-current]").offsetLeft - 100,
});
