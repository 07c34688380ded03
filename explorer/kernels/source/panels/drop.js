// A drop zone for files, zips and folders. Unlike Streamlit's own, it keeps the paths and reads only source files.

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

async function* filesUnder(entry, isWanted) {
  if (entry.isFile) {
    if (isWanted(entry.name)) yield [entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))];
    return;
  }
  if (entry.name === ".git") return;
  const reader = entry.createReader();
  const nextBatch = () => new Promise((...ends) => reader.readEntries(...ends));
  for (let batch = await nextBatch(); batch.length; batch = await nextBatch()) {
    for (const child of batch) yield* filesUnder(child, isWanted);
  }
}

const base64Of = (file) =>
  new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onerror: reject });
    reader.onload = () => resolve(reader.result.split("base64,")[1] ?? "");
    reader.readAsDataURL(file);
  });

export default function ({ data, parentElement, setTriggerValue }) {
  const zone = parentElement.querySelector(".source-drop");
  const isWanted = (name) => data.suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));

  zone.send = async (named) => {
    // A zip inside a folder is a build product or a backup, and no part of the source.
    const wanted = named.filter(([path]) => isWanted(path) && !/\/.*\.zip$/i.test(path));
    const size = wanted.reduce((sum, [, file]) => sum + file.size, 0);
    const read = size > data.limit ? [] : wanted.map(async ([path, file]) => [path, await base64Of(file)]);
    setTriggerValue("drop", { size, files: await Promise.all(read) });
  };
  if (!zone.firstChild) build(zone, data, isWanted);
  // The language can change while the zone stays on the page.
  const texts = [data.prompt, ...Object.values(data.choose)];
  zone.querySelectorAll("span, button").forEach((part, index) => (part.textContent = texts[index]));
}

function build(zone, data, isWanted) {
  zone.append(element("span"));
  for (const kind of Object.keys(data.choose)) {
    const input = element("input", { type: "file", multiple: true, hidden: true, webkitdirectory: kind === "folder" });
    input.onchange = async () => {
      await zone.send([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
      input.value = "";
    };
    zone.append(element("button", { onclick: () => input.click() }), input);
  }
  const target = data.anywhere ? window : zone;
  const listen = (type, handle) =>
    target.addEventListener(type, function listener(event) {
      if (!zone.isConnected) return target.removeEventListener(type, listener);
      zone.classList.remove("over");
      // Another zone or an upload field keeps what is dropped on it, and dragged text is no file.
      const field = event.target.closest?.(":has(> input[type=file])") ?? zone;
      if (field !== zone || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      handle(event);
    });
  listen("dragover", () => zone.classList.add("over"));
  listen("dragleave", () => {});
  listen("drop", async (event) => {
    // The items can be read only before the first await.
    const items = [...event.dataTransfer.items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    const named = [];
    for (const [entry, file] of items) {
      if (entry) for await (const found of filesUnder(entry, isWanted)) named.push(found);
      else if (file) named.push([file.name, file]);
    }
    await zone.send(named);
  });
}
