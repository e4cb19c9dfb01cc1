// Sort and filter the tables, and save a figure from the page itself.

const natural = new Intl.Collator("en", { numeric: true });

for (const header of document.querySelectorAll("th")) {
  header.addEventListener("click", () => {
    const body = header.closest("table").tBodies[0];
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";

    const text = (row) => row.cells[header.cellIndex].textContent;
    const number = (row) => Number(text(row).replace(/[,%]/g, "").replace("inf", "Infinity"));
    const compare = header.classList.contains("n")
      ? (a, b) => number(a) - number(b)
      : (a, b) => natural.compare(text(a), text(b));
    // Empty cells go last either way.
    body.append(...[...body.rows].sort((a, b) => !text(a) - !text(b) || sign * compare(a, b)));
  });
}

for (const box of document.querySelectorAll(".table input")) {
  box.addEventListener("input", () => {
    const wanted = box.value.trim().toLowerCase();
    for (const row of box.parentElement.querySelector("tbody").rows) {
      row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    }
  });
}

// The page may have been sent on without the folder beside it.
for (const link of document.querySelectorAll("[data-save]")) {
  link.href = link.closest("figure").querySelector("img").src;
  link.download = link.dataset.save;
}
