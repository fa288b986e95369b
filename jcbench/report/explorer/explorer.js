// The explorer of answers. Its state is the address: #answers?model=…&sort=…. Users' text is only ever a text node.
(async () => {
  const root = document.querySelector(".explorer");
  if (!root) return;
  const words = JSON.parse(document.getElementById("answer-words").textContent);
  const [[filters, ...entries], texts] = await Promise.all(["answer-scores", "answer-texts"].map(unpacked));
  const [controls, list, count, clear, more] = [".filters", ".entries", "output", ".found a", ".more"].map((one) =>
    root.querySelector(one),
  );
  const PAGE = 15;
  const asked = new Map();
  const labels = new Map(filters.map(({ name, options }) => [name, new Map(options)]));
  const label = (name, value) => labels.get(name).get(value);
  const varies = (name) => labels.get(name).size > 1;
  const collator = new Intl.Collator(undefined, { numeric: true });
  let state = new URLSearchParams();
  let found = [];

  async function unpacked(id) {
    const binary = atob(document.getElementById(id).textContent);
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
    const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
    return text.split("\n").slice(0, -1).map((line) => JSON.parse(line));
  }

  const folded = (text) => text.normalize("NFKC").toLowerCase();
  const decimals = (number) => String(Number(number.toFixed(2))).replace("-", "−");
  const signed = (number) => (number >= 0.005 ? "+" : "") + decimals(number);
  const known = (numbers) => numbers.filter(Number.isFinite);
  const greatest = (numbers) => Math.max(...known(numbers));
  const mean = (numbers) => known(numbers).reduce((sum, one) => sum + one, 0) / known(numbers).length;

  // Highest first. Each takes the opinions of the judge that is chosen, or else those of the whole panel.
  const ORDERS = new Map([
    // Of equal spreads, as all split verdicts have, the more even split comes first.
    ["", (entry) => (entry.spread + mean(entry.opinions.map((one) => Math.abs(one.fromPanel))) / 1e6) / entry.width],
    ["panel", (entry, own) => greatest(own.map((one) => Math.abs(one.fromPanel))) / entry.width],
    ["above", (entry, own) => greatest(own.map((one) => (one.verdict ? NaN : one.fromPanel))) / entry.width],
    ["people", (entry, own) => Math.abs(mean(own.map((one) => one.fromPeople))) / entry.peoplesWidth],
    ["high", (entry, own) => mean(own.map((one) => (one.verdict ? NaN : one.score))) / entry.width],
    ["low", (entry, own) => -ORDERS.get("high")(entry, own)],
  ]);

  // A reply as the judge wrote it, but with JSON set out as lines.
  function readable(reply) {
    const lines = (value, key) => {
      if (value === null || typeof value !== "object") return [key ? `${key}: ${value}` : String(value)];
      if (Array.isArray(value)) return [key && `${key}:`, ...value.flatMap((inner) => lines(inner))].filter(Boolean);
      const inner = Object.values(value);
      const [score, reason] = ["number", "string"].map((type) => inner.find((one) => typeof one === type));
      if (key && inner.length === 2 && score !== undefined && reason) return [`${key} (${score}): ${reason}`];
      return [key && `[${key}]`, ...Object.entries(value).flatMap(([name, one]) => lines(one, name))].filter(Boolean);
    };
    const [from, to] = [reply.indexOf("{"), reply.lastIndexOf("}") + 1];
    try {
      const [before, after] = [reply.slice(0, from).replace(/```(json)?\s*$/, ""), reply.slice(to).replace(/^\s*```/, "")];
      return before + lines(JSON.parse(reply.slice(from, to))).join("\n") + after;
    } catch {
      return reply;
    }
  }

  function searched(entry) {
    const { values, answers = [], replies = [] } = entry;
    const all = [values.item, values.model, asked.get(values.item[0]) ?? [], answers, replies.map(([, , text]) => readable(text))];
    return (entry.searched ??= folded(all.flat().join("\n")));
  }

  function matching() {
    const wanted = [...state].filter(([name]) => labels.has(name));
    const sought = folded(state.get("words") ?? "").split(/\s+/).filter(Boolean);
    return entries.filter(
      (entry) =>
        wanted.every(([name, value]) => entry.values[name]?.includes(value)) &&
        sought.every((word) => searched(entry).includes(word)),
    );
  }

  function keyOf(order, entry) {
    const judge = state.get("judge");
    return order(entry, entry.opinions.filter((one) => (judge ? one.judge === judge : !one.person)));
  }

  // An order that none of these has a number for, such as a person's distance from people, cannot be chosen.
  function offerOrders(kept) {
    const sort = controls.querySelector("[name=sort]");
    for (const option of sort.options) {
      const order = option.value && ORDERS.get(option.value);
      option.disabled = Boolean(order) && kept.length > 0 && !kept.some((entry) => Number.isFinite(keyOf(order, entry)));
    }
    if (sort.selectedOptions[0]?.disabled) {
      sort.value = "";
      state.delete("sort");
    }
  }

  function sorted(kept) {
    const order = ORDERS.get(state.get("sort") ?? "");
    if (!order) {
      const compare = (a, b, name) => collator.compare(a.values[name][0], b.values[name][0]);
      return kept.sort((a, b) => compare(a, b, "item") || compare(a, b, "model"));
    }
    for (const entry of kept) {
      const key = keyOf(order, entry);
      entry.key = Number.isFinite(key) ? key : -Number.MAX_SAFE_INTEGER;
    }
    return kept.sort((a, b) => b.key - a.key);
  }

  function quoted(label, text) {
    return text && element("div", "quoted", element("h4", "", label), quote(text));
  }

  function quote(text) {
    return Object.assign(element("blockquote", "", text), { dir: "auto" });
  }

  function said(one) {
    return one.verdict ?? (one.score === undefined ? one.failed : decimals(one.score));
  }

  function distances(one) {
    const shown = ["fromPanel", "fromPeople"].filter((name) => name in one);
    return shown.map((name) => `${words[name]} ${signed(one[name])}`);
  }

  function kind(one) {
    return [one.judge === state.get("judge") && "chosen", one.person && "person", !("score" in one) && "failed"]
      .filter(Boolean)
      .join(" ");
  }

  function opinion(one, replies) {
    const reason = replies.map(([, label, text]) => (label && `[${label}]\n`) + readable(text)).join("\n\n");
    const parts = one.winners ?? Object.entries(one.criteria ?? {});
    const remarks = [...(one.verdict ? [] : distances(one)), "score" in one && one.failed].filter(Boolean);
    return element(
      "div",
      kind(one),
      element("h4", "", element("b", "", said(one)), " ", label("judge", one.judge)),
      ...remarks.map((remark) => element("p", "quiet", remark)),
      element("ul", "", ...parts.map(([name, value]) => element("li", "", name, ": ", element("b", "", String(value))))),
      reason && quote(reason),
    );
  }

  function contents(entry) {
    const { values } = entry;
    const [prompt, reference] = asked.get(values.item[0]) ?? [];
    const replies = (one) => (entry.replies ?? []).filter(([judge]) => judge === one.judge);
    const named = (model) => (values.model.length > 1 ? `${words.answer} · ${label("model", model)}` : words.answer);
    const answers = (entry.answers ?? []).map((text, at) => quoted(named(values.model[at]), text));
    const names = ["item", "model", ...["group", "scale"].filter(varies)];
    const own = new URLSearchParams(names.flatMap((name) => (values[name] ?? []).map((value) => [name, value])));
    return [
      element("div", "texts", quoted(words.prompt, prompt)),
      element("div", "texts", quoted(words.reference, reference), ...answers),
      !entry.answers && texts.length > 0 && element("p", "banner left-out", words.noTexts),
      element("div", "opinions", ...entry.opinions.map((one) => opinion(one, replies(one)))),
      element("p", "back", Object.assign(element("a", "", words.link), { href: `#answers?${own}` })),
    ].filter(Boolean);
  }

  function row(entry, at) {
    const { values } = entry;
    const tags = ["axis", "group", "scale", "status"].flatMap((name) =>
      (values[name] ?? [])
        .filter((value) => (name === "status" ? value !== "ok" : varies(name)))
        .flatMap((value) => [" ", element("span", `tag ${name}`, label(name, value))]),
    );
    const chosen = entry.opinions.find((one) => one.judge === state.get("judge"));
    const gaps = chosen ? distances(chosen) : ["spread" in entry && `${words.gap} ${decimals(entry.spread)}`, ...distances(entry)];
    const chips = entry.opinions.map((one) => Object.assign(element("span", kind(one), said(one)), { title: one.judge }));
    const models = values.model.map((model) => label("model", model)).join(" / ");
    const summary = element(
      "summary",
      "",
      element("span", "what", `${label("item", values.item[0])} · ${models}`, ...tags),
      element("span", "chips", ...chips),
      values.model.length === 1 && element("span", "gaps", gaps.filter(Boolean).join(" · ")),
    );
    const node = element("details", "entry", summary);
    const fill = () => node.children.length > 1 || node.append(...contents(entry));
    node.addEventListener("toggle", fill);
    node.open = at === 0;
    if (node.open) fill();
    return node;
  }

  function extend() {
    const from = list.children.length;
    list.append(...found.slice(from, from + PAGE).map((entry, at) => row(entry, from + at)));
    const numbers = { found: found.length, all: entries.length, shown: list.children.length };
    count.textContent = words.found.replace(/{(\w+)}/g, (_, name) => numbers[name].toLocaleString("en"));
    more.hidden = list.children.length >= found.length;
  }

  function show() {
    const kept = matching();
    offerOrders(kept);
    found = sorted(kept);
    clear.hidden = !String(state);
    list.replaceChildren();
    extend();
  }

  function follow() {
    const [id, query] = location.hash.split(/\?(.*)/);
    const here = id === "#answers";
    if (here && query !== undefined) state = new URLSearchParams(query);
    else if (!root.hidden) return;
    for (const control of controls.querySelectorAll("[name]")) control.value = state.get(control.name) ?? "";
    show();
    root.hidden = false;
    if (query !== undefined && here) root.scrollIntoView();
    else reveal(location.hash); // what lies below has moved
  }

  entries.forEach((entry, at) => {
    Object.assign(entry, texts[at]).values.judge = entry.opinions.map((one) => one.judge);
    if (entry.asked?.length) asked.set(entry.values.item[0], entry.asked);
  });
  controls.prepend(
    ...filters
      .filter(({ name }) => varies(name))
      .map(({ name, label, options }) => {
        const select = Object.assign(element("select", "", new Option(words.any, "")), { name });
        for (const [value, text] of options.sort((a, b) => collator.compare(a[1], b[1]))) select.add(new Option(text, value));
        return element("label", "", element("span", "", label), select);
      }),
  );
  controls.addEventListener("input", ({ target }) => {
    if (target.value) state.set(target.name, target.value);
    else state.delete(target.name);
    show();
    history.replaceState(null, "", `#answers?${state}`);
  });
  more.addEventListener("click", extend);
  onLink(follow);
})();
