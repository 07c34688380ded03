// One action of the visitor's makes one history entry. Streamlit adds an entry for each step of it (the page, then its
// parameters), and the Back button would return to such a half-way address and be sent forward again.
let acted = false;
for (const event of ["pointerdown", "keydown", "input"]) addEventListener(event, () => (acted = true), true);
addEventListener("popstate", () => (acted = false));

const push = history.pushState.bind(history);
history.pushState = (...entry) => {
  if (acted) push(...entry);
  else history.replaceState(...entry);
  acted = false;
};

export default function () {}
