// Saving a table or figure with its caption, and copying a paragraph or a command.
{
  const SVG = "http://www.w3.org/2000/svg";
  const FONT = "8px 'DejaVu Sans', Verdana, sans-serif";
  const LINE = 11;
  const MARGIN = 6;
  const DOTS_PER_POINT = 300 / 72;

  function wrapped(text, width) {
    const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: FONT });
    const lines = [""];
    for (const word of text.trim().split(/\s+/)) {
      const longer = `${lines.at(-1)} ${word}`.trim();
      if (ruler.measureText(longer).width <= width) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    return lines;
  }

  function withCaption(exhibit) {
    const svg = exhibit.querySelector("svg").cloneNode(true);
    const { width, height: top } = exhibit.querySelector("svg").viewBox.baseVal;
    // Some room is left over, since another program may have a wider font.
    const lines = wrapped(exhibit.querySelector("figcaption").textContent, 0.94 * width);
    const height = top + lines.length * LINE + 2 * MARGIN;
    const add = (name, attributes, parent = svg) => {
      const element = parent.appendChild(document.createElementNS(SVG, name));
      for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
      return element;
    };
    add("rect", { y: top - 1, width, height: height - top + 1, fill: "white" });
    lines.forEach((line, n) => {
      const y = top + MARGIN + (n + 0.8) * LINE;
      add("text", { x: MARGIN, y, style: `font: ${FONT}` }).textContent = line;
    });
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    svg.setAttribute("height", `${height}pt`);
    const blob = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
    return { blob, width, height };
  }

  async function asPng(exhibit) {
    const { blob, width, height } = withCaption(exhibit);
    const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
    await image.decode();
    const canvas = document.createElement("canvas");
    Object.assign(canvas, { width: width * DOTS_PER_POINT, height: height * DOTS_PER_POINT });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return new Promise((resolve) => canvas.toBlob(resolve, "image/png"));
  }

  const part = (exhibit, name) => exhibit.querySelector(`[data-part=${name}]`).content.textContent;
  const formats = {
    svg: ["svg", (exhibit) => withCaption(exhibit).blob],
    png: ["png", asPng],
    // The byte order mark makes Excel read the accents.
    csv: ["csv", (exhibit) => new Blob(["\ufeff", part(exhibit, "csv")], { type: "text/csv" })],
    latex: ["tex", (exhibit) => new Blob([part(exhibit, "latex")], { type: "text/x-tex" })],
  };

  async function save(button) {
    const [suffix, make] = formats[button.dataset.save];
    const href = URL.createObjectURL(await make(button.closest(".exhibit")));
    const download = `${button.parentElement.dataset.name}.${suffix}`;
    Object.assign(document.createElement("a"), { href, download }).click();
    document.getElementById("status").textContent = `Saved ${download}`;
  }

  async function copy(button) {
    const source = button.previousElementSibling;
    getSelection().selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.innerText.trim());
      button.textContent = "Copied";
    } catch {
      button.textContent = "Press Ctrl+C"; // the browser refused, but the text is selected
    }
    document.getElementById("status").textContent = button.textContent;
    button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
  }

  document.addEventListener("click", ({ target }) => {
    if (target.matches("[data-save]")) save(target);
    if (target.matches("[data-copy]")) copy(target);
  });
  for (const control of document.querySelectorAll(".save, [data-copy]")) control.hidden = false;
}
