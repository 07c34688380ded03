// A code view that can be edited: a transparent text area over coloured rows. Only the rows in sight are drawn.
// The user's text reaches the page only as `value` or `textContent`.

const ROW = 19;
const SPARE_ROWS = 40;
const TOKEN = new RegExp(
  [
    /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$(?![^])))/,
    /(?<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')/,
    /(?<keyword>^[ \t]*#[ \t]*\w+|\b(?:auto|bool|break|case|class|const|constexpr|continue|default|do|double|else|enum|extern|false|float|for|half|if|inline|int|namespace|nullptr|private|public|return|sizeof|static|struct|switch|template|true|typename|using|void|while|u?int\d+_t|size_t|__\w+__)\b)/,
    /(?<number>\b\d[\w.]*)/,
    /(?<call>\b[A-Z]\w*(?=\(|<[\w:, ]*>\())/,
  ]
    .map((part) => part.source)
    .join("|"),
  "gm",
);

const element = (tag, className, properties) => Object.assign(document.createElement(tag), { className }, properties);
const baseName = (path) => path.split("/").at(-1);

// For each line, its pieces as [kind, text].
function tokenize(text) {
  const lines = [[]];
  const add = (kind, piece) =>
    piece.split("\n").forEach((part, index) => {
      if (index) lines.push([]);
      if (part) lines.at(-1).push([kind, part]);
    });
  let end = 0;
  for (const found of text.matchAll(TOKEN)) {
    add("", text.slice(end, found.index));
    add(Object.keys(found.groups).find((kind) => found.groups[kind]), found[0]);
    end = found.index + found[0].length;
  }
  add("", text.slice(end));
  return lines;
}

class Editor {
  constructor() {
    this.menu = element("select", "", { onchange: () => this.pick(this.menu.value, null) });
    this.hint = element("span", "hint");
    this.apply = element("button", "apply", { onclick: () => this.sendEdit() });
    this.save = element("button", "", { onclick: () => this.download() });
    this.rows = element("div", "rows");
    this.area = element("textarea", "", { spellcheck: false, wrap: "off", autocapitalize: "off" });
    this.sheet = element("div", "sheet");
    this.scroller = element("div", "scroller");
    this.notes = element("div", "notes");
    this.bar = element("div", "bar");
    this.bar.append(this.menu, this.hint, this.apply, this.save);
    this.sheet.append(this.rows, this.area);
    this.scroller.append(this.sheet);
    this.scroll = [0, 0];

    this.scroller.onscroll = () => {
      this.scroll = [this.scroller.scrollLeft, this.scroller.scrollTop];
      this.paint();
    };
    this.sheet.onclick = (event) => {
      const line = Math.floor((event.clientY - this.sheet.getBoundingClientRect().top) / ROW) + 1;
      const isSelectingText = event.target === this.area && this.area.selectionStart !== this.area.selectionEnd;
      if (!isSelectingText && !this.isEdited && line <= this.lines.length) this.pick(this.data.file, line);
    };
    this.area.oninput = () => this.layOut();
    this.area.onfocus = () => (this.hasFocus = true);
    // A text area also loses the focus when Streamlit takes it off the page. That is no reason to send it.
    this.area.onblur = () =>
      setTimeout(() => {
        if (!this.area.isConnected || document.activeElement === this.area) return;
        this.hasFocus = false;
        if (this.area.value !== this.sent) this.sendEdit();
      });
    this.area.onkeydown = (event) => this.press(event);
  }

  get isEdited() {
    return this.area.value !== this.original;
  }

  get caretLine() {
    return this.area.value.slice(0, this.area.selectionStart).split("\n").length;
  }

  press(event) {
    if (event.isComposing) return;
    const before = this.area.value.slice(0, this.area.selectionStart);
    if ((event.ctrlKey || event.metaKey) && ["Enter", "s"].includes(event.key)) this.sendEdit();
    else if (event.key === "Escape") this.area.blur();
    else if (event.key === "Enter") this.insert(`\n${before.slice(before.lastIndexOf("\n") + 1).match(/^[ \t]*/)[0]}`);
    else if (event.key === "Tab" && !event.shiftKey && this.area.selectionEnd === before.length) this.insert("    ");
    else return;
    event.preventDefault();
  }

  // Unlike setting the value, this keeps the browser's undo history.
  insert(text) {
    document.execCommand("insertText", false, text);
  }

  pick(file, line) {
    if (this.isEdited) this.sendEdit();
    if (file !== this.data.file || line !== this.data.line) this.send("pick", { file, line });
  }

  sendEdit() {
    if (!this.isEdited) return;
    this.sent = this.area.value;
    this.send("edit", { file: this.data.file, text: this.sent, line: this.caretLine });
  }

  download() {
    const href = URL.createObjectURL(new Blob([this.area.value]));
    element("a", "", { href, download: baseName(this.data.file) }).click();
    URL.revokeObjectURL(href);
  }

  show(holder, data, send) {
    const before = this.data;
    Object.assign(this, { data, send });
    const isNewFile = before?.file !== data.file;
    // A text area has only one kind of line end.
    const text = data.text.replace(/\r\n?/g, "\n");
    // What was typed while the server worked on an edit stays.
    const isNewText = isNewFile || (text !== this.original && text !== this.sent);
    if (isNewText) this.area.value = text;
    if (text !== this.original) this.sent = null;
    this.original = text;

    const isMoved = this.bar.parentElement !== holder;
    if (isMoved) holder.replaceChildren(this.bar, this.scroller, this.notes);
    this.showBar();
    this.layOut();
    this.showNotes();
    if (isMoved && this.hasFocus) this.area.focus({ preventScroll: true });
    if (isNewFile) this.scroll = [0, 0];
    if (isMoved || isNewFile) this.scroller.scrollTo(...this.scroll);
    if (data.line && (isNewText || before.line !== data.line)) this.reveal(data.line);
    this.paint();
  }

  reveal(line) {
    const [top, { scrollTop, clientHeight }] = [(line - 1) * ROW, this.scroller];
    if (top < scrollTop || top + ROW > scrollTop + clientHeight) this.scroller.scrollTo(0, top - clientHeight / 2);
  }

  showBar() {
    const { files, file, marks, words } = this.data;
    const title = (path) => (marks.some((mark) => mark.file === path) ? `● ${path}` : path);
    this.menu.replaceChildren(...files.map((path) => new Option(title(path), path, false, path === file)));
    this.menu.ariaLabel = words.file;
    this.area.ariaLabel = words.source;
    for (const name of ["hint", "apply", "save"]) this[name].textContent = words[name];
  }

  showNotes() {
    const { marks, file, line, stack, words } = this.data;
    const here = marks.filter((mark) => mark.file === file && mark.line === line);
    this.notes.replaceChildren(...here.map((mark) => element("div", mark.severity, { textContent: mark.text })));
    if (!stack.length) return;
    const frames = stack.map((frame) =>
      element("button", "", {
        textContent: `${frame.function} ${baseName(frame.file)}:${frame.line}`,
        onclick: () => this.pick(frame.file, frame.line),
      }),
    );
    this.notes.appendChild(element("div", "stack")).append(words.stack, ...frames);
  }

  layOut() {
    this.lines = tokenize(this.area.value);
    // Tabs and Chinese characters are wider than one column.
    const columns = (line) => line.replaceAll("\t", "    ").replace(/[^\0-\xff]/g, "  ").length;
    const widest = this.area.value.split("\n").reduce((most, line) => Math.max(most, columns(line)), 0);
    this.sheet.style.cssText = `height:${(this.lines.length + 1) * ROW}px;width:${widest + 12}ch`;
    this.area.scrollTo(0, 0);
    this.apply.hidden = !this.isEdited;
    this.hint.hidden = this.isEdited;
    this.notes.classList.toggle("stale", this.isEdited);
    this.paint();
  }

  paint() {
    const { scrollTop, clientHeight } = this.scroller;
    const first = Math.max(Math.floor(scrollTop / ROW) - SPARE_ROWS, 0);
    const shown = this.lines.slice(first, first + Math.ceil(clientHeight / ROW) + 2 * SPARE_ROWS);
    // Once lines are added or removed, the marks would sit on the wrong ones.
    const hasMarks = this.lines.length === this.original.split("\n").length;
    this.rows.style.top = `${first * ROW}px`;
    this.rows.replaceChildren(...shown.map((pieces, index) => this.row(first + index + 1, pieces, hasMarks)));
  }

  row(line, pieces, hasMarks) {
    const row = element("div", "row");
    const number = element("span", "line-number", { textContent: line });
    row.dataset.line = line;
    row.append(number, ...pieces.map(([kind, textContent]) => element("span", kind, { textContent })));
    if (!hasMarks) return row;
    const mark = this.data.marks.find((one) => one.file === this.data.file && one.line === line);
    if (mark) {
      row.classList.add(mark.severity);
      number.title = mark.text;
    }
    row.classList.toggle("selected", line === this.data.line);
    row.classList.toggle("traced", this.data.traced.includes(line));
    return row;
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  // One editor serves every rerun, so the caret and the scroll position stay when Streamlit moves it.
  window.explorerEditor ??= new Editor();
  window.explorerEditor.show(parentElement.querySelector(".source-editor"), data, setTriggerValue);
}
