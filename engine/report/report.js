// The list of rounds, with its search and filters. The address holds what is shown:
//   #12.1.7 or #comparison-3/12.1.7    one entry
//   #rounds?list=…&text=…&open=…       a list that a link opened, the filters, and the entry that is open
const PAGE = 40;
const PLACE = /^\d+\.\d+\.\d+$/;
const ENTRY_NAME = /^(comparison-\d+\/)?\d+\.\d+\.\d+(\/\d+)?$/;
const listLinks = new Map([...document.querySelectorAll("a[data-list]")].map((link) => [stateOf(link.hash).get("list"), link]));
let entries = [], lists = [], found = [], state = new URLSearchParams(), cameFrom = null;

async function unpack(script) {
  if (script.type === "application/json") return JSON.parse(script.textContent);
  const packed = atob(script.textContent), bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// What an address asks of the list. Null if the address is of another part of the page.
function stateOf(hash) {
  const name = hash.slice(1);
  if (ENTRY_NAME.test(name)) return new URLSearchParams({ text: name });
  return /^rounds(\?|$)/.test(name) ? new URLSearchParams(name.slice("rounds?".length)) : null;
}

function addressOf(params) {
  const [[name, value] = [], ...rest] = params;
  if (!rest.length && ["text", "open"].includes(name) && ENTRY_NAME.test(value)) return `#${value}`;
  return name ? `#rounds?${params}`.replaceAll("%2F", "/") : "#rounds";
}

function listedBy(link) {
  let at = 0;
  return lists[link.dataset.list].map((step) => entries[at += step]).filter(Boolean);
}

function textTest(word) {
  if (ENTRY_NAME.test(word)) {
    // A round's name finds the round. Its answers in comparisons are found only if there is no such round.
    const nameToMatch = PLACE.test(word) && !entries.some((entry) => nameOf(entry) === word) ? placeOf : nameOf;
    return (entry) => nameToMatch(entry) === word || entry.id === word;
  }
  const pattern = new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  return (entry) => searchedTexts(entry).some((text) => pattern.test(text));
}

// The entries that pass the filters, each with the turn that passed if the filters are about an answer.
function matching(among, { text, asker, dimension, answerer, outcome, kind }) {
  const textTests = text.split(/\s+/).filter(Boolean).map(textTest);
  const hasKind = (entry, turn) => (kind === "split" ? disagree(entry.validation) || disagree(turn.grading) : turn[kind] || entry[kind]);
  const isAboutAnswer = answerer || outcome || ["no_answer", "review", "declined"].includes(kind);
  return among.flatMap((entry) => {
    if ((asker && entry.asker !== asker) || (dimension && entry.dimension !== dimension)) return [];
    // In a comparison, the candidate's answer is the one of interest.
    const turns = entry.comparison ? turnsOf(entry).reverse() : turnsOf(entry);
    const turn = turns.find((one) =>
      (!answerer || one.answerer === answerer) && (!outcome || one.outcome === outcome) &&
      (!kind || (kind === "declined" ? one.declined && one.outcome === "hit" : hasKind(entry, one))));
    return turn && textTests.every((test) => test(entry)) ? [{ entry, turn: isAboutAnswer ? turn : null }] : [];
  });
}

function describe(link, among) {
  const number = (count) => count.toLocaleString("en");
  if (link) return `${found.length < among.length ? `${number(found.length)} of ` : ""}${number(among.length)} listed · ${link.dataset.title}`;
  const isMissingList = state.has("list") || state.has("link");
  const [, comparison] = /^comparison-(\d+)\//.exec(state.get("list") ?? state.get("text")) ?? [];
  const advice = comparison ? ` A report that is written with --comparison ${comparison} may have it.` : "";
  if (isMissingList) return `This report does not have the list that the address names.${advice}`;
  if (comparison && !found.length) return `This report does not have the question that the address names.${advice}`;
  const compared = found.filter(({ entry }) => entry.comparison).length;
  const rounds = `${number(found.length - compared)} of ${number(entries.filter((entry) => !entry.comparison).length)} rounds`;
  return compared ? `${rounds}, and ${number(compared)} from comparisons` : rounds;
}

function refresh() {
  for (const field of filters.elements) field.value = state.get(field.name) ?? "";
  const fields = Object.fromEntries(new FormData(filters)), link = listLinks.get(state.get("list"));
  const isFiltered = Object.values(fields).some(Boolean), isList = state.has("list") || state.has("link");
  // The comparisons repeat the questions of the rounds, so they are listed only once something is sought.
  const unlisted = isFiltered ? entries : entries.filter((entry) => !entry.comparison);
  const among = isList ? (link ? listedBy(link) : []) : unlisted;
  found = matching(among, { ...fields, answerer: fields.answerer || link?.dataset.answerer });
  byId("count").textContent = describe(link, among);
  byId("clear").hidden = !isList && !isFiltered;
  byId("back").hidden = !link || link !== cameFrom;
  byId("list").replaceChildren();
  const openAt = found.length === 1 ? 0 : found.findIndex(({ entry }) => nameOf(entry) === state.get("open"));
  const shown = showMore(Math.max(PAGE, openAt + 1));
  if (openAt >= 0) {
    shown[openAt].open = true;
    // The browser's own event comes later, and the page must have its full height before it is scrolled.
    shown[openAt].dispatchEvent(new Event("toggle"));
  }
  return shown[openAt];
}

function showMore(count = PAGE) {
  const list = byId("list"), next = found.slice(list.childElementCount, list.childElementCount + count);
  const added = next.map(({ entry, turn }) => entryElement(entry, turn));
  list.append(...added);
  byId("more").hidden = list.childElementCount >= found.length;
  return added;
}

// Shows what the address asks for, and moves the keyboard's focus there.
function follow() {
  const name = location.hash.slice(1), wanted = stateOf(location.hash);
  const failure = ENTRY_NAME.test(name) && document.querySelector(`#failures [data-entry="${name}"]`);
  state = (!failure && wanted) || new URLSearchParams();
  let opened = refresh();
  if (failure) {
    failure.open = true;
    return goTo(failure.firstElementChild, failure);
  }
  if (state.has("open") && opened?.dataset.entry !== state.get("open")) {
    // The entry has left the list since the address was saved, so the entry is shown alone.
    state = new URLSearchParams({ text: state.get("open") });
    opened = refresh();
  }
  if (wanted) goTo(opened?.firstElementChild ?? byId("count"), state.has("open") ? opened : byId("rounds"));
}

function goTo(focused, top) {
  focused.focus({ preventScroll: true });
  top.scrollIntoView();
}

// Puts an entry that the reader opens into the address, and takes it out when the reader closes it.
function noteOpening(details) {
  const name = details.dataset.entry, inList = details.closest("#list");
  if (inList && ENTRY_NAME.test(state.get("text")) && found.length === 1) return;
  if (details.open && ![state.get("open"), location.hash.slice(1)].includes(name)) return;
  if (inList) details.open ? state.delete("open") : state.set("open", name);
  history.replaceState(null, "", inList ? addressOf(state) : `#${details.open ? "failures" : name}`);
}

// The page holds a failure's main texts for readers without a script. Its entry has the votes and contexts too.
function complete(failure) {
  const entry = entries.findLast((one) => nameOf(one) === failure.dataset.entry);
  if (entry && !failure.dataset.complete) {
    failure.dataset.complete = "yes";
    failure.replaceChildren(failure.firstElementChild, textsElement(entry));
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]"), details = event.target.closest("summary")?.parentElement;
  if (link && stateOf(link.hash) && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    cameFrom = link;
    // A link to the present address raises no hashchange.
    if (link.hash === location.hash) {
      event.preventDefault();
      loaded.then(follow);
    }
  }
  if (details?.dataset.entry) noteOpening(details);
});
filters.addEventListener("input", (event) => {
  const before = state, typing = event.target.name === "text";
  state = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  // A search leaves the list that a link opened, and a filter narrows that list.
  if (before.has("list") && !typing) state.set("list", before.get("list"));
  history[typing && before.has("text") ? "replaceState" : "pushState"](null, "", addressOf(state));
  refresh();
});
filters.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => showMore()[0].firstElementChild.focus());
byId("clear").addEventListener("click", () => (location.hash = "rounds"));
byId("back").addEventListener("click", () => {
  cameFrom.focus({ preventScroll: true });
  cameFrom.scrollIntoView({ block: "center" });
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, select")) {
    event.preventDefault();
    filters.elements.text.focus();
  }
});
for (const text of document.querySelectorAll(".gist, #answer .texts dd")) text.replaceChildren(...prose(text.textContent));
for (const failure of document.querySelectorAll("#failures details")) {
  failure.addEventListener("toggle", () => loaded.then(() => complete(failure)));
}
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details.printed:not([open])");
  for (const failure of closed) {
    complete(failure);
    failure.open = true;
  }
  addEventListener("afterprint", () => closed.forEach((failure) => (failure.open = false)), { once: true });
});

// An earlier comparison is folded, so a link to it must unfold it.
function unfoldTarget() {
  const target = byId(location.hash.slice(1));
  if (target?.matches("details")) target.open = true;
}

async function load() {
  const [first, ...rest] = document.querySelectorAll(".entries");
  unfoldTarget();
  entries = await unpack(first);
  lists = await unpack(byId("lists"));
  byId("loading").hidden = !rest.length;
  // The first entries show at once, unless the address may name a later one.
  const isSpecific = stateOf(location.hash);
  if (!isSpecific) refresh();
  for (const chunk of rest) entries.push(...(await unpack(chunk)));
  if (isSpecific) follow();
  else if (rest.length) refresh();
  byId("loading").hidden = true;
}

const loaded = load();
addEventListener("hashchange", () => {
  unfoldTarget();
  loaded.then(follow);
});
