// Tables and figures leave the page as files, or through the clipboard.
{
  const simulated = "simulated" in document.body.dataset;

  function download(name, blob) {
    const href = URL.createObjectURL(blob);
    Object.assign(element("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  // With a quote before what a spreadsheet would take for a formula, as in readers/delimited.py.
  const guarded = (text) => (/^'*(?:[\t\r]|\s*[=+\-@＝＋－＠])/.test(text) && !/^-\d+(\.\d+)?$/.test(text) ? `'${text}` : text);

  // In the order shown, under the columns' names in Python and JSON. An interval is two columns again.
  function delimited(table, delimiter) {
    const heads = [...table.rows[0].cells].map(({ dataset }) => ({ keys: JSON.parse(dataset.keys), between: dataset.between }));
    const values = (row) =>
      heads.flatMap(({ keys, between }, at) => {
        const text = row.cells[at].textContent;
        const parts = between ? text.split(between) : [text];
        return keys.map((_, place) => ((parts[place] ?? "–") === "–" ? "" : parts[place]));
      });
    const lines = [heads.flatMap(({ keys }) => keys), ...[...table.tBodies[0].rows].map(values)];
    if (simulated) lines.forEach((line, at) => line.push(at ? "true" : "simulated"));
    const field = (text) => (/[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    return lines.map((line) => `${line.map(guarded).map(field).join(delimiter)}\r\n`).join("");
  }

  function standalone(figure) {
    const svg = figure.querySelector("svg.wide").cloneNode(true);
    svg.removeAttribute("class");
    for (const link of svg.querySelectorAll("a")) link.replaceWith(...link.childNodes);
    return new XMLSerializer().serializeToString(svg);
  }

  async function png(markup) {
    const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(markup)}` });
    await image.decode();
    const margin = 8;
    const scale = Math.min(3, 16_000 / image.height); // browsers limit a canvas's sides
    const [width, height] = [image.width, image.height].map((side) => (side + 2 * margin) * scale);
    const canvas = Object.assign(element("canvas"), { width, height });
    const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff" });
    pen.fillRect(0, 0, width, height);
    pen.scale(scale, scale);
    pen.drawImage(image, margin, margin);
    return new Promise((done) => canvas.toBlob(done));
  }

  const ACTIONS = {
    async copy(owner, name, button) {
      await navigator.clipboard.writeText(delimited(owner.querySelector("table"), "\t"));
      button.classList.add("done");
      setTimeout(() => button.classList.remove("done"), 1500);
    },
    // Without the byte order mark, Excel misreads Japanese.
    csv: (owner, name) => download(name, new Blob(["\ufeff", delimited(owner.querySelector("table"), ",")], { type: "text/csv" })),
    svg: (owner, name) => download(name, new Blob([standalone(owner)], { type: "image/svg+xml" })),
    png: async (owner, name) => download(name, await png(standalone(owner))),
  };
  for (const button of document.querySelectorAll("button[data-save]")) {
    const { save } = button.dataset;
    const owner = button.closest("figure, details");
    const name = `${owner.id.replace(/^(figure|table)-/, "")}.${save}`;
    button.addEventListener("click", () => ACTIONS[save](owner, name, button));
    button.hidden = save === "copy" && !navigator.clipboard;
  }
}
