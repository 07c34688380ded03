// A field is sent when it loses the focus, so the click that confirms it would still get the download or the link from
// before the edit. Such a click is held back, and repeated when the page has answered the edit.
const HELD = "[data-testid=stDownloadButton] button, [data-testid=stPageLink] a, [data-testid=stLinkButton] a";
// An edit that was already sent with Ctrl+Enter gets no second answer.
const PATIENCE_MS = 2500;
const reruns = () => [...document.querySelectorAll("#reruns")].at(-1)?.dataset.count;
const isIdle = () => document.querySelector("[data-test-script-state=notRunning]") !== null;

let edit = null;
let held = null;

function watch() {
  if (!isIdle() || (reruns() === edit.reruns && performance.now() - edit.time < PATIENCE_MS)) {
    setTimeout(watch, 30);
    return;
  }
  const clicked = held;
  edit = held = null;
  if (!clicked) return;
  const redrawn = [...document.querySelectorAll(HELD)].find((other) => other.textContent === clicked.textContent);
  (clicked.isConnected ? clicked : redrawn)?.click();
}

addEventListener(
  "change",
  (event) => {
    if (!event.target.closest?.("[data-testid=stTextInput], [data-testid=stTextArea], [data-testid=stNumberInput]")) return;
    if (!edit) setTimeout(watch, 30);
    edit = { reruns: reruns(), time: performance.now() };
  },
  true,
);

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
