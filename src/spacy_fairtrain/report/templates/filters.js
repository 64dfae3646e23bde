const filters = [...document.querySelectorAll(".filters select")];
const mistakes = [...document.querySelectorAll("#mistakes li")];
function applyFilters() {
  const wanted = filters.map((filter) => filter.value).filter(Boolean);
  for (const item of mistakes) {
    const tags = item.dataset.tags.split(" ");
    item.hidden = !wanted.every((tag) => tags.includes(tag));
  }
  document.getElementById("shown").textContent = mistakes.filter((item) => !item.hidden).length;
}
for (const filter of filters) filter.addEventListener("change", applyFilters);
document.querySelector(".filters").hidden = false;
