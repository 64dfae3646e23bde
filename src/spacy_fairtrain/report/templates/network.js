// Exploring the network: the strongest connections or one person's, as a drawing and as a table.
{
  const ROWS = 15;
  const LONGEST_LABEL = 24;
  const MAKERS = { people: "annotated by people", linker: "marked by people, linked by the model", model: "found by the model" };
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const { persons, within } = data;
  const edges = data.edges.map(([a, b, weight, years, passages]) => (
    { ends: [persons[a], persons[b]], weight, years, passages }
  ));
  const view = { person: null, edge: null, edges: [], rows: ROWS, lines: new Map(), opener: null };

  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

  // Strings become text nodes, so nothing from the corpus is read as markup.
  function html(name, properties, ...children) {
    const element = Object.assign(document.createElement(name), properties);
    element.append(...children);
    return element;
  }

  function svg(name, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    element.append(...children);
    return element;
  }

  function nameButton(person) {
    const onclick = () => choose(person);
    return html("button", { type: "button", className: "name", title: person.about, onclick }, html("bdi", {}, person.name));
  }

  function search() {
    const words = folded(byId("search").value).split(/\s+/).filter(Boolean);
    const fits = (text) => words.every((word) => text.includes(word));
    const byName = words.length ? persons.filter((each) => fits(each.key)) : [];
    const bySpelling = words.length ? persons.filter((each) => !fits(each.key) && fits(each.keys)) : [];
    const found = [...byName, ...bySpelling];
    const items = found.slice(0, 8).map((each) => (
      html("li", {}, nameButton(each), html("small", {}, ` ${each.about}; ${counted(each.mentions, "mention")}`))
    ));
    if (words.length && found.length !== items.length) items.push(html("li", { className: "soft" }, `${found.length - items.length} more. Type on.`));
    if (words.length && !found.length) items.push(html("li", { className: "soft" }, "Nobody on this page has this name."));
    byId("matches").replaceChildren(...items);
  }

  function choose(person) {
    view.person = person;
    byId("search").value = "";
    search();
    update();
    byId("view").focus({ preventScroll: true });
    byId("view").scrollIntoView({ block: "nearest" });
  }

  function update() {
    const { person } = view;
    const least = Number(byId("least").value);
    const isWanted = (edge) => edge.weight >= least && !(byId("listed").checked && edge.ends.some((end) => end.isOutside));
    const wanted = edges.filter(isWanted);
    view.edges = person ? wanted.filter((edge) => edge.ends.includes(person)) : wanted;
    view.rows = ROWS;
    byId("view").textContent = person ? `Named with ${person.name}` : "The strongest connections";
    byId("everyone").hidden = byId("about").hidden = !person;
    if (person) {
      byId("about").textContent = `${person.name} (${person.about}): ${counted(person.mentions, "mention")} in ${counted(person.documents, "document")}, `
        + `with ${counted(person.degree, "other person")}. Commonest spellings: ${person.spellings.join("; ")}`;
    }
    draw(wanted);
    read(view.edges.includes(view.edge) ? view.edge : view.edges[0]);
  }

  function strongest(wanted) {
    const most = Number(byId("most").value);
    const shown = new Set(view.person ? [view.person] : []);
    const main = [];
    for (const edge of view.edges) {
      if (shown.size + edge.ends.filter((end) => !shown.has(end)).length > most || main.length === 4 * most) break;
      for (const end of edge.ends) shown.add(end);
      main.push(edge);
    }
    const isAside = (edge) => edge.ends.every((end) => end !== view.person && shown.has(end));
    return { shown: [...shown], main, aside: view.person ? wanted.filter(isAside).slice(0, 2 * most) : [] };
  }

  function draw(wanted) {
    const { shown, main, aside } = strongest(wanted);
    const drawing = byId("drawing");
    const width = byId("explorer").clientWidth;
    const height = Math.min(800, 240 + 55 * Math.sqrt(shown.length));
    const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `12px ${getComputedStyle(drawing).fontFamily}` });
    const commonest = Math.max(1, ...shown.map((each) => each.mentions));
    const nodes = new Map(shown.map((person) => {
      const letters = [...person.name];
      const label = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : person.name;
      return [person, { person, label, labelWidth: ruler.measureText(label).width, radius: 3 + 9 * Math.sqrt(person.mentions / commonest) }];
    }));
    const links = [...aside, ...main].map((edge) => ({ edge, weight: edge.weight, a: nodes.get(edge.ends[0]), b: nodes.get(edge.ends[1]) }));
    if (nodes.size) placePersons([...nodes.values()], links, width, height);

    const heaviest = Math.max(1, ...links.map((link) => link.weight));
    view.lines = new Map(links.map(({ edge, a, b }, n) => {
      const ends = { x1: a.x, y1: a.y, x2: b.x, y2: b.y };
      const title = svg("title", {}, `${a.person.name} and ${b.person.name}: ${counted(edge.weight, within)}`);
      const line = svg("line", { ...ends, "stroke-width": 0.6 + 5 * edge.weight / heaviest });
      const group = svg("g", { class: n < aside.length ? "aside" : "" }, title, line, svg("line", { ...ends, class: "reach" }));
      group.onclick = () => open(edge, null);
      return [edge, group];
    }));
    const circles = [...nodes.values()].reverse().map(({ person, label, radius, x, y, isNamed }) => {
      const look = `${person.isOutside ? "proposed" : ""} ${person === view.person ? "centre" : ""}`;
      const group = svg("g", { class: look }, svg("title", {}, `${person.name} (${person.about})`), svg("circle", { cx: x, cy: y, r: radius }));
      if (isNamed) group.append(svg("text", { x, y: y + radius + 12 }, label));
      group.onclick = () => choose(person);
      return group;
    });
    drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
    drawing.replaceChildren(...view.lines.values(), ...circles);
    drawing.toggleAttribute("hidden", !main.length);
    byId("drawn").textContent = !main.length ? "No connection on this page fits." : [
      `Drawn: ${main.length.toLocaleString("en")} of the table's ${counted(view.edges.length, "pair")}, from the heaviest down to a weight of ${main.at(-1).weight}.`,
      aside.length ? "Pale lines are the heaviest among the others." : "",
      `A larger circle has more mentions, and a thicker line more ${within}s.`,
      shown.some((each) => each.isOutside) ? "A hollow circle is linked to no register." : "",
      "Distances measure nothing. Choose a person or a line.",
    ].join(" ");
  }

  function list() {
    const rows = view.edges.slice(0, view.rows).map((edge) => {
      const [first, second] = edge.ends.filter((end) => end !== view.person).map(nameButton);
      const button = html("button", { type: "button", onclick: () => open(edge, edge) }, `Read ${edge.weight.toLocaleString("en")}`);
      button.setAttribute("aria-label", `Read ${counted(edge.weight, within)} with ${edge.ends[0].name} and ${edge.ends[1].name}`);
      const names = html("th", { scope: "row" }, first, ...(second ? [" and ", second] : []));
      return html("tr", { className: edge === view.edge ? "read" : "" }, names, html("td", {}, button), html("td", {}, edge.years));
    });
    byId("edges").tBodies[0].replaceChildren(...rows);
    byId("tally-of-edges").textContent = `${rows.length} of ${counted(view.edges.length, "pair")}, the heaviest first. The counts are uncorrected.`;
    byId("more").hidden = rows.length === view.edges.length;
  }

  function passage([source, date, probability, maker, pieces]) {
    const doubt = probability !== null && probability < 0.9 ? `the less certain link has a probability of ${probability.toFixed(2)}` : "";
    const words = pieces.map((piece, n) => (n % 2 ? html("mark", { className: "gold" }, piece) : piece));
    const origin = html("small", {}, html("bdi", {}, source), ...[date, MAKERS[maker], doubt].filter(Boolean).map((each) => `; ${each}`));
    return html("li", {}, origin, html("p", { className: "context", dir: "auto" }, ...words));
  }

  function read(edge) {
    view.edge = edge;
    for (const [each, line] of view.lines) line.classList.toggle("read", each === edge);
    list();
    byId("reading").hidden = !edge;
    byId("back").hidden = true;
    if (!edge) return;
    const { ends, weight, passages } = edge;
    const rest = passages.length ? `These are the first ${passages.length}, and evidence.csv has all.` : "They are in evidence.csv.";
    byId("pair").textContent = `${ends[0].name} and ${ends[1].name}`;
    byId("extent").textContent = `Named together in ${counted(weight, within)}. ${passages.length < weight ? rest : ""}`;
    byId("passages").replaceChildren(...passages.map(passage));
  }

  function open(edge, opener) {
    read(edge);
    view.opener = opener;
    byId("back").hidden = !opener;
    byId("pair").focus();
  }

  const focusRow = (n) => byId("edges").tBodies[0].rows[n].cells[1].firstChild.focus();
  byId("back").onclick = () => focusRow(view.edges.indexOf(view.opener));
  byId("more").onclick = () => {
    const first = view.rows;
    view.rows += 3 * ROWS;
    list();
    focusRow(first);
  };
  byId("everyone").onclick = () => choose(null);
  byId("search").oninput = search;
  byId("search").onkeydown = (event) => event.key === "Enter" && byId("matches").querySelector("button")?.click();
  for (const id of ["least", "most", "listed"]) byId(id).oninput = update;
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) update(); // a phone also resizes as its address bar hides
    width = innerWidth;
  });

  for (const each of persons) Object.assign(each, { key: folded(each.name), keys: folded([each.name, each.about, ...each.spellings].join(" ")) });
  byId("explorer").hidden = false;
  byId("most").value = innerWidth < 700 ? "15" : "40";
  update();
}
