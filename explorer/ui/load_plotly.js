const RETRY_MILLISECONDS = 2000;

// Charts wait for plotly.js, so a download that fails is tried again.
function load(src) {
  const onerror = ({ target }) => {
    target.remove();
    setTimeout(load, RETRY_MILLISECONDS, src);
  };
  window.plotlyTag = document.head.appendChild(Object.assign(document.createElement("script"), { src, onerror }));
}

export default function ({ data }) {
  if (!window.plotlyTag) load(data.file);
}
