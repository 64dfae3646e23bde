// Keeping everything in view: a table that does not fit becomes a list, a link opens the folds
// that it leads into, and print unfolds the page.
{
  const NARROW = 900;
  const frames = [...document.querySelectorAll(".frame")];
  let unfolded = null;

  function stack(table, isStacked) {
    if (isStacked) {
      const titles = [...table.tHead.rows[0].cells].map((cell) => cell.querySelector("bdi")?.textContent);
      for (const cell of table.querySelectorAll("td")) cell.dataset.title = titles[cell.cellIndex] ?? "";
    }
    table.classList.toggle("stacked", isStacked);
  }

  function fitTables() {
    if (unfolded) return;
    // In three passes, so that the page is laid out once and not once for each table.
    const visible = frames.filter((frame) => !frame.closest("details:not([open])"));
    for (const frame of visible) stack(frame.firstElementChild, false);
    const tooWide = visible.filter((frame) => frame.scrollWidth > frame.clientWidth + 1);
    for (const frame of visible) frame.removeAttribute("tabindex");
    for (const frame of tooWide) {
      if (innerWidth < NARROW) stack(frame.firstElementChild, true);
      else frame.tabIndex = 0; // so that the arrow keys scroll it
    }
  }

  function beforePrint() {
    if (unfolded) return;
    unfolded = [...document.querySelectorAll("details:not([open])")];
    for (const details of unfolded) details.open = true;
    for (const { firstElementChild: table } of frames) stack(table, table.matches(".wide"));
  }

  function afterPrint() {
    for (const details of unfolded ?? []) details.open = false;
    unfolded = null;
    fitTables();
  }

  function reveal(hash) {
    const target = hash.length > 1 && document.getElementById(hash.slice(1));
    if (!target) return;
    for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    fitTables(); // first, or the target would move again
    target.scrollIntoView();
  }

  function addWayBack(menu) {
    menu.id ||= "menu";
    menu.tabIndex = -1;
    const link = Object.assign(document.createElement("a"), { href: `#${menu.id}`, className: "to-menu" });
    link.textContent = "↑ Menu";
    document.body.append(link);
    new IntersectionObserver((seen) => (link.hidden = seen.at(-1).isIntersecting)).observe(menu);
  }

  let waiting;
  function fitSoon() {
    cancelAnimationFrame(waiting); // many sections can open at once
    waiting = requestAnimationFrame(fitTables);
  }

  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) fitSoon(); // a phone also resizes as its address bar hides
    width = innerWidth;
  });
  document.addEventListener("toggle", (event) => event.target.open && fitSoon(), true);
  addEventListener("beforeprint", beforePrint);
  addEventListener("afterprint", afterPrint);
  // A click as well, since a second one on the same link changes no address.
  document.addEventListener("click", ({ target }) => reveal(target.closest("a[href^='#']")?.hash ?? ""));
  addEventListener("hashchange", () => reveal(location.hash));
  document.querySelectorAll("header nav").forEach(addWayBack);
  fitTables();
  reveal(location.hash);
}
