// Lists what is wrong with the open page: weak contrast, controls without a name, and overflow.
const faults = [];
const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

// The luminance of these colours, painted one over the other.
function luminance(colours) {
  for (const colour of ["#fff", ...colours]) {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
  }
  const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => linear(byte / 255));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

const backgrounds = (element) =>
  element ? [...backgrounds(element.parentElement), getComputedStyle(element).backgroundColor] : [];

const folded = [...document.querySelectorAll("details:not([open])")];
folded.forEach((details) => (details.open = true));
for (const element of document.querySelectorAll("body *")) {
  const hasText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  if (!hasText || !element.checkVisibility()) continue;
  const behind = backgrounds(element);
  const pair = [luminance(behind), luminance([...behind, getComputedStyle(element).color])];
  const contrast = (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
  if (contrast < 4.5) faults.push(`contrast ${contrast.toFixed(2)}: ${element.outerHTML}`);
}
for (const control of document.querySelectorAll("a, button, input, select, summary")) {
  const name = control.ariaLabel || control.labels?.[0]?.textContent || control.textContent;
  if (control.checkVisibility() && !name.trim()) faults.push(`no name: ${control.outerHTML}`);
}
if (document.querySelectorAll("h1").length !== 1) faults.push("not exactly one h1");
if (document.documentElement.scrollWidth > document.documentElement.clientWidth) faults.push("wider than the screen");
folded.forEach((details) => (details.open = false));
return faults;
