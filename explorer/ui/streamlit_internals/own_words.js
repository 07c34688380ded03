// Streamlit has no translations. This replaces its fixed words, and only inside its own controls.
const CONTROLS = `[data-testid=InputInstructions], [data-testid=stFileUploaderDropzone], [data-testid=stMainMenuPopover],
  [data-testid=stStatusWidget], [data-testid=stTooltipContent], [data-testid=stSidebarNavViewButton], [role=listbox][data-empty]`;

const originals = new WeakMap();
let words = {};

function replaceWords() {
  for (const control of document.querySelectorAll(CONTROLS)) {
    const texts = document.createTreeWalker(control, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const text = texts.currentNode;
      const known = originals.get(text);
      const english = known?.shown === text.data ? known.english : text.data;
      if (!Object.hasOwn(words, english) || words[english] === text.data) continue;
      text.data = words[english];
      originals.set(text, { english, shown: text.data });
    }
  }
}

const observer = new MutationObserver(replaceWords);

export default function ({ data }) {
  words = data.words;
  document.documentElement.lang = data.language;
  replaceWords();
  observer.disconnect();
  if (data.language !== "en") observer.observe(document.body, { childList: true, subtree: true });
}
