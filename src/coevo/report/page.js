"use strict";

function sortKey(cell) {
  if (!("value" in cell.dataset)) return cell.textContent || null;
  const value = Number(cell.dataset.value.replace("inf", "Infinity"));
  return Number.isNaN(value) ? null : value;
}

const collator = new Intl.Collator(undefined, { numeric: true });

function compare(a, b, direction) {
  if (a === null || b === null) return (a === null) - (b === null); // blanks stay last
  return direction * (typeof a === "string" ? collator.compare(a, b) : (a > b) - (a < b));
}

for (const section of document.querySelectorAll(".pairs")) {
  const body = section.querySelector("tbody");
  const rows = [...body.rows];
  const headings = [...section.querySelectorAll("th")];
  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      const keyed = rows.map((row) => [sortKey(row.cells[column]), row]);
      keyed.sort((a, b) => compare(a[0], b[0], direction)).forEach(([, row]) => body.append(row));
    });
  });

  // Names and positions are searched, and not the digits of scores.
  const searched = (cell) => cell.classList.contains("text") || /^\d+$/.test(cell.textContent);
  const texts = rows.map((row) =>
    [...row.cells].filter(searched).map((cell) => cell.textContent.toLowerCase()),
  );
  const holds = (cells, word) =>
    cells.some((text) => (/^\d+$/.test(text) ? text === word : text.includes(word)));
  section.querySelector("input").addEventListener("input", (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);
    rows.forEach((row, k) => (row.hidden = !words.every((word) => holds(texts[k], word))));
    const count = rows.filter((row) => !row.hidden).length;
    section.querySelector("output").textContent = words.length ? `${count} found.` : "";
  });
}
