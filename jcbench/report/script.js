"use strict";
// Links and printing, and what the other scripts share.

// Strings become text nodes, and whatever is false is left out.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

// Now, and at every link within the page, even one to where the address already is.
function onLink(follow) {
  addEventListener("hashchange", follow);
  addEventListener("click", (event) => {
    if (event.target.closest("a")?.getAttribute("href") !== location.hash) return;
    event.preventDefault();
    follow();
  });
  follow();
}

// A link opens what it points at, and whatever that is folded in.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  for (let node = target; (node = node.closest("details")); node = node.parentNode) node.open = true;
  if (!target.matches("section, header")) target.querySelector(":scope > details")?.setAttribute("open", "");
  target.scrollIntoView();
}
onLink(() => reveal(location.hash));

// Paper cannot be unfolded.
let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll("details.printed:not([open])")];
  for (const node of opened) node.open = true;
});
addEventListener("afterprint", () => {
  for (const node of opened) node.open = false;
});
