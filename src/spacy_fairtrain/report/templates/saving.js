// Saving a table or figure with its caption, and copying a table, a paragraph or a command.
{
  const SVG = "http://www.w3.org/2000/svg";
  const FONT = "8px 'DejaVu Sans', Verdana, sans-serif";
  const LINE = 11;
  const MARGIN = 6;
  const DOTS_PER_POINT = 300 / 72;

  const part = (exhibit, name) => exhibit.querySelector(`[data-part=${name}]`).content.textContent;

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
    const lines = wrapped(part(exhibit, "caption"), 0.94 * width);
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

  // A cell's text and its small print, line by line.
  function linesOf(cell) {
    const main = cell.cloneNode(true);
    const small = [...main.querySelectorAll("small")];
    for (const each of small) each.remove();
    return [main, ...small].map((each) => each.textContent.replace(/\s+/g, " ").trim());
  }

  // Word reads no style sheet, so each cell carries its own look.
  function forPasting(exhibit) {
    const source = exhibit.querySelector("table");
    const drawn = [...source.tHead.rows[0].cells].filter((cell) => cell.querySelector("svg"));
    const isDrawn = (cell) => drawn.some(({ cellIndex }) => cellIndex === cell.cellIndex);
    const make = (name, style, ...children) => {
      const element = document.createElement(name);
      element.setAttribute("style", style);
      element.append(...children);
      return element;
    };
    const table = make("table", "border-collapse:collapse;font-size:10pt");
    const caption = part(exhibit, "caption");
    const text = [caption];
    for (const row of source.rows) {
      const cells = [...row.cells].filter((cell) => !isDrawn(cell));
      const isHead = row.rowIndex === 0;
      table.insertRow().append(...cells.map((cell) => {
        const [main, ...small] = linesOf(cell);
        const isLeft = !cell.cellIndex || cell.matches(".words");
        const isBold = isHead || cell.matches(".heading th, .gap, .right");
        // The last rule has Excel keep a name such as "=1" or "1-2" as it is.
        const style = `border-bottom:1px solid ${isHead ? "#000" : "#ccc"};padding:2pt 5pt;vertical-align:top;`
          + `text-align:${isLeft ? "left" : "right"};font-weight:${isBold ? "bold" : "normal"};mso-number-format:"\\@"`;
        const below = small.flatMap((line) => [document.createElement("br"), make("span", "font-size:8pt", line)]);
        const copied = make(isHead ? "th" : "td", style, main, ...below);
        if (cell.colSpan > 1) copied.colSpan = cell.colSpan - drawn.length;
        return copied;
      }));
      const plain = cells.map((cell) => linesOf(cell).join(" "));
      text.push(plain.map((each) => (/^[=@]|^[+-](?![\d.,]+($|[ %]))/.test(each) ? `'${each}` : each)).join("\t"));
    }
    const html = `<meta charset="utf-8">${make("p", "font-size:10pt", caption).outerHTML}${table.outerHTML}`;
    return { "text/html": html, "text/plain": text.join("\n") };
  }

  // Unlike navigator.clipboard, the event needs no permission and leaves the markup as it is.
  function toClipboard(contents) {
    const fill = (event) => {
      for (const [type, data] of Object.entries(contents)) event.clipboardData.setData(type, data);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return isCopied;
  }

  function copy(button) {
    const exhibit = button.closest(".exhibit");
    const source = exhibit?.querySelector("table") ?? button.previousElementSibling;
    button.dataset.label ??= button.textContent;
    getSelection().selectAllChildren(source);
    const isCopied = toClipboard(exhibit ? forPasting(exhibit) : { "text/plain": source.innerText.trim() });
    if (isCopied) getSelection().removeAllRanges();
    button.textContent = isCopied ? "Copied" : "Press Ctrl+C";
    document.getElementById("status").textContent = button.textContent;
    button.addEventListener("blur", () => (button.textContent = button.dataset.label), { once: true });
  }

  document.addEventListener("click", ({ target }) => {
    if (target.matches("[data-save]")) save(target);
    if (target.matches("[data-copy]")) copy(target);
  });
  for (const control of document.querySelectorAll(".save, [data-copy]")) control.hidden = false;
}
