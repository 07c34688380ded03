// A field is sent when it loses the focus, so the click that confirms it would still get the download or the link from
// before the edit. Such a click is held back, and repeated when the page has answered the edit.
const HELD = "[data-testid=stDownloadButton] button, [data-testid=stPageLink] a, [data-testid=stLinkButton] a";
const FIELDS = "[data-testid=stTextInput], [data-testid=stTextArea], [data-testid=stNumberInput]";
// The answer to an earlier action may come first, so the page must then stay idle for a moment.
const QUIET_MS = 400;
// A field does not send every edit, such as a number outside its range.
const PATIENCE_MS = 10000;
const reruns = () => [...document.querySelectorAll("#reruns")].at(-1)?.dataset.count;
const isIdle = () => document.querySelector("[data-test-script-state=notRunning]") !== null;

let edit = null;
let held = null;

// Ctrl+Enter sends a text area, and the browser reports the same change again when it loses the focus.
const sent = new WeakMap();

function watch() {
  const now = performance.now();
  if (!isIdle() || (reruns() === edit.reruns && now - edit.time < PATIENCE_MS)) edit.busy = now;
  if (now - edit.busy < QUIET_MS) {
    setTimeout(watch, 30);
    return;
  }
  const clicked = held;
  edit = held = null;
  if (!clicked) return;
  const redrawn = [...document.querySelectorAll(HELD)].find((other) => other.textContent === clicked.textContent);
  (clicked.isConnected ? clicked : redrawn)?.click();
}

function noteEdit({ target }) {
  if (!target.closest?.(FIELDS) || sent.get(target) === target.value) return;
  sent.set(target, target.value);
  if (!edit) setTimeout(watch, 30);
  edit = { reruns: reruns(), time: performance.now(), busy: performance.now() };
}

addEventListener("focusin", ({ target }) => sent.set(target, target.value), true);
addEventListener("change", noteEdit, true);
addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && noteEdit(event), true);

addEventListener(
  "click",
  (event) => {
    const target = edit && event.target.closest?.(HELD);
    if (!target) return;
    event.preventDefault();
    event.stopPropagation();
    held = target;
  },
  true,
);

export default function () {}
