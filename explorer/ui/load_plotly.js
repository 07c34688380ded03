export default function ({ data }) {
  window.plotlyTag ??= document.head.appendChild(Object.assign(document.createElement("script"), { src: data.file }));
}
