// Only a page of rows is laid out at a time, and a function's detail is unpacked when it opens.
const PAGE = 25;

const list = document.querySelector("#functions");
const body = list.querySelector("tbody");
const search = list.querySelector("input");
const more = list.querySelector("#more");
const dialog = document.querySelector("dialog");
const rows = [...body.rows];
let limit = PAGE;
let arm = 0;

function showRows() {
  const words = search.value.toLowerCase().split(/\s+/);
  const matches = rows.filter((row) => {
    const name = row.cells[0].textContent.toLowerCase();
    return words.every((word) => name.includes(word));
  });
  body.replaceChildren(...matches.slice(0, limit));
  for (const row of body.rows) row.hidden = false;
  list.querySelector("output").value = `${body.rows.length} of ${matches.length}`;
  more.hidden = matches.length <= limit;
}

function sortBy(header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const figure = (row) => parseFloat(row.cells[header.cellIndex].textContent) || 0;
  rows.sort((a, b) => sign * (figure(a) - figure(b)));
  showRows();
}

function showArm(index) {
  arm = index;
  dialog.querySelectorAll("input")[arm].checked = true;
  dialog.querySelectorAll("section").forEach((section, i) => (section.hidden = i !== arm));
}

async function open(row, index) {
  const bytes = Uint8Array.from(atob(row.dataset.detail), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  // The template engine wrote this markup, and escaped every text in it.
  dialog.querySelector("article").innerHTML = await new Response(stream).text();
  showArm(index);
  dialog.showModal();
  dialog.scrollTop = 0;
}

search.addEventListener("input", () => {
  limit = PAGE;
  showRows();
});
more.addEventListener("click", () => {
  limit *= 4;
  showRows();
});
for (const button of list.querySelectorAll("thead button")) {
  button.addEventListener("click", () => sortBy(button.parentNode));
}
body.addEventListener("click", ({ target }) => {
  const cell = target.closest("td, th");
  if (cell) open(cell.parentNode, cell.cellIndex ? cell.cellIndex - 1 : arm);
});
dialog.addEventListener("change", ({ target }) => showArm(Number(target.value)));
showRows();
