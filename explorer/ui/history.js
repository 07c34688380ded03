// A page opened without a case writes its case into the address at once. That replaces the history entry, because
// with a new one the Back button would return to the bare address and be sent forward again.
const push = history.pushState.bind(history);
history.pushState = (state, title, address) => {
  const next = new URL(address, location.href);
  const completes = next.searchParams.has("case") && !new URLSearchParams(location.search).has("case");
  if (next.pathname === location.pathname && completes) history.replaceState(state, title, address);
  else push(state, title, address);
};

export default function () {}
