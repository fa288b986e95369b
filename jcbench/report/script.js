"use strict";

const evidence = document.getElementById("evidence");
if (evidence) {
  const folded = (text) => text.normalize("NFKC").toLowerCase();
  const cases = [...evidence.querySelectorAll("article")].map((node) => ({ node, text: folded(node.textContent) }));
  const [input, count, more] = ["input", "output", "button"].map((tag) => evidence.querySelector(tag));
  let most = 5;
  const show = () => {
    const words = folded(input.value).split(/\s+/);
    let found = 0;
    for (const { node, text } of cases) {
      node.hidden = !words.every((word) => text.includes(word)) || ++found > most;
    }
    count.textContent = `${found} / ${cases.length}`;
    more.hidden = found <= most;
  };
  input.addEventListener("input", show);
  more.addEventListener("click", () => {
    most += 15;
    show();
  });
  input.parentNode.hidden = false;
  show();
}

// A link opens what it points at, and whatever that is folded in.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  for (let node = target; (node = node.closest("details")); node = node.parentNode) node.open = true;
  if (!target.matches("section")) for (const node of target.querySelectorAll(":scope > details")) node.open = true;
  target.scrollIntoView();
}
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("click", ({ target }) => {
  if (target.closest("a")?.getAttribute("href") === location.hash) reveal(location.hash);
});
reveal(location.hash);

// Paper cannot be unfolded.
let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll("details.printed:not([open])")];
  for (const node of opened) node.open = true;
});
addEventListener("afterprint", () => {
  for (const node of opened) node.open = false;
});
