// Filtering and paging the errors. Counts come from `sorts`, which cover even those not held.
{
  const byId = (id) => document.getElementById(id);
  const { pageSize, noLabel, hasMatrix, sorts, errors } = JSON.parse(byId("error-data").textContent);
  const filters = [...document.querySelectorAll(".filters select")];
  const whole = (number) => number.toLocaleString("en");
  let matching = errors;
  let tally = "";
  let page = 1;

  function hasLabel(id) {
    const choice = byId(id)?.selectedOptions[0];
    return choice?.value && !noLabel.includes(choice.text);
  }

  function isCellOfMatrix() {
    const chosen = filters.filter(({ value }) => value).map(({ selectedOptions }) => selectedOptions[0].text);
    return hasLabel("filter-gold") && hasLabel("filter-predicted") && chosen.length === 2 && chosen[0] !== chosen[1];
  }

  function applyFilters() {
    const fits = sorts.map(({ choices }) =>
      filters.every((filter, n) => filter.value === "" || Number(filter.value) === choices[n]));
    matching = errors.filter(([sort]) => fits[sort]);
    const sum = (key) => sorts.reduce((total, sort, n) => total + (fits[n] ? sort[key] : 0), 0);
    const count = sum("count");
    tally = `<b><span id="count">${whole(count)}</span> ${count === 1 ? "error" : "errors"}</b>`;
    // Precision counts wrong answers, and one of those can spoil several annotations.
    if (hasLabel("filter-predicted") && sum("newAnswers") < count) {
      tally += `, from <span id="answers">${whole(sum("newAnswers"))}</span> wrong answers`;
    }
    tally += matching.length < count ? `, of which this page holds ${whole(matching.length)}.` : ".";
    if (hasMatrix && isCellOfMatrix() && sum("confusions") < count) {
      tally += ` The confusion matrix counts only the <span id="confusions">${whole(sum("confusions"))}</span>
        in which the words are right and the label alone is wrong.`;
    }
    turnTo(1);
  }

  function turnTo(wanted) {
    const pages = Math.max(1, Math.ceil(matching.length / pageSize));
    page = Math.min(Math.max(Math.round(wanted) || 1, 1), pages);
    const first = (page - 1) * pageSize;
    const shown = matching.slice(first, first + pageSize);
    // The markup was made with the rest of the page, with all text escaped.
    byId("mistakes").innerHTML = shown.map(([, markup]) => markup).join("");
    const range = pages > 1 ? ` Showing ${whole(first + 1)} to ${whole(first + shown.length)}.` : "";
    byId("tally").innerHTML = tally + range;
    Object.assign(byId("page"), { value: page, max: pages });
    byId("pages").textContent = `of ${whole(pages)}`;
    byId("previous").ariaDisabled = page === 1;
    byId("next").ariaDisabled = page === pages;
    document.querySelector(".pager").hidden = pages === 1;
  }

  function turnAndShow(wanted) {
    turnTo(wanted);
    byId("tally").focus({ preventScroll: true });
    byId("tally").scrollIntoView();
  }

  for (const filter of filters) filter.addEventListener("change", applyFilters);
  byId("previous").addEventListener("click", () => turnAndShow(page - 1));
  byId("next").addEventListener("click", () => turnAndShow(page + 1));
  byId("page").addEventListener("change", (event) => turnAndShow(event.target.valueAsNumber));
  document.querySelector(".filters").hidden = false;
  applyFilters();
}
