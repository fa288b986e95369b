// Tables sort, keep their names in view, and fit on paper.
{
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const PAPER = 680; // pixels across an A4 page, within its margins

  // An interval sorts by its low end, and "<0.001" just before 0.001.
  const numberIn = (text) => parseFloat(text.replace("<", "")) - (text.startsWith("<") ? 1e-9 : 0);

  function sort(table, head, rows) {
    const order = { ascending: "descending", descending: null }[head.ariaSort];
    for (const other of head.parentNode.cells) other.ariaSort = null;
    head.ariaSort = order === undefined ? "ascending" : order;
    if (!head.ariaSort) return table.tBodies[0].append(...rows);
    const text = (row) => row.cells[head.cellIndex].textContent;
    const given = rows.filter((row) => text(row) !== "–");
    const numeric = head.matches(".n") || given.every((row) => Number.isFinite(Number(text(row))));
    const compare = numeric ? (a, b) => numberIn(a) - numberIn(b) : collator.compare;
    given.sort((a, b) => compare(text(a), text(b)) * (head.ariaSort === "ascending" ? 1 : -1));
    table.tBodies[0].append(...given, ...rows.filter((row) => text(row) === "–"));
  }

  // Of the first columns of text, those that tell most rows apart, as far as they leave room for the numbers.
  function pinNames(box) {
    const rows = [...box.querySelector("table").rows];
    const heads = [...rows[0].cells];
    const first = heads.findIndex((head) => !head.matches(".n"));
    const end = heads.findIndex((head, at) => at > first && head.matches(".n"));
    const distinct = (head) => new Set(rows.map((row) => row.cells[head.cellIndex].textContent)).size;
    const lefts = new Map();
    let room = box.clientWidth * 0.55;
    const pinned = heads
      .slice(first, end < 0 ? first + 1 : end)
      .sort((a, b) => distinct(b) - distinct(a))
      .filter((head) => (room -= head.offsetWidth) >= 0);
    let left = 0;
    for (const head of heads.filter((one) => pinned.includes(one))) {
      lefts.set(head.cellIndex, left);
      left += head.getBoundingClientRect().width;
    }
    for (const cell of rows.flatMap((row) => [...row.cells])) {
      cell.classList.toggle("pinned", lefts.has(cell.cellIndex));
      if (lefts.has(cell.cellIndex)) cell.style.left = `${lefts.get(cell.cellIndex)}px`;
    }
  }

  function markOverflow(box) {
    box.parentNode.classList.toggle("goes-on", box.scrollLeft + box.clientWidth < box.scrollWidth - 2);
  }

  function fit(box) {
    if (box.scrollWidth > box.clientWidth) pinNames(box);
    markOverflow(box);
  }

  const resized = new ResizeObserver((changes) => changes.forEach(({ target }) => fit(target)));
  for (const box of document.querySelectorAll(".scroll")) {
    const table = box.querySelector("table");
    const rows = [...table.tBodies[0].rows];
    const more = box.parentNode.querySelector(".more-rows");
    const step = rows.filter((row) => !row.hidden).length;
    let listed = step;
    function list() {
      [...table.tBodies[0].rows].forEach((row, at) => (row.hidden = at >= listed));
      fit(box);
    }
    for (const head of table.querySelectorAll("th:has(:enabled)")) {
      head.addEventListener("click", () => {
        sort(table, head, rows);
        list();
      });
    }
    more?.querySelector("button").addEventListener("click", () => {
      more.hidden = (listed += step) >= rows.length;
      list();
    });
    box.addEventListener("scroll", () => markOverflow(box));
    resized.observe(box);
  }

  addEventListener("beforeprint", () => {
    for (const table of document.querySelectorAll("details[open] > .sheet table")) {
      table.style.width = "min-content";
      table.style.setProperty("--on-paper", Math.min(0.75, PAPER / table.offsetWidth));
      table.style.width = "";
    }
  });
}
