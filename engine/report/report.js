// The browser of rounds. A model's text reaches the page only as text nodes.
// What is listed is kept in the address: #12.1.7 for a round, or #rounds?text=…&list=… for the rest.
const PAGE = 40;
const ROUND_NAME = /^\d+\.\d+\.\d+$/;
const byId = (id) => document.getElementById(id);
const filters = byId("filters");
const outcomes = new Map([...filters.elements.outcome.options].map((option) => [option.value, option.text]));
let entries = [], lists = [], found = [];

async function unpack(script) {
  if (script.type === "application/json") return JSON.parse(script.textContent);
  const packed = atob(script.textContent), bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

const keyOf = (round) => `${round.game}.${round.match}.${round.round}`;
const differ = (votes) => new Set(votes.map((vote) => vote.verdict).filter(Boolean)).size > 1;
// In a probe, the other answerers were given the round's question too.
// A question of the user's own has only those.
const turns = (round) => [...(round.answerer || !round.others.length ? [round] : []), ...(round.others ?? [])];
const isSplit = (round) => differ(round.validation) || turns(round).some((turn) => differ(turn.grading));
const signed = (points) => (points > 0 ? "+" : "") + points;

function searched(round) {
  const votes = [...round.validation, ...turns(round).flatMap((turn) => turn.grading)].map((vote) => vote.explanation);
  const texts = [round.question, round.gold, round.verification, round.plan, round.veto, round.source, round.quote];
  const answers = turns(round).flatMap((turn) => [turn.answerer, turn.response, turn.review?.note]);
  return [round.asker, ...texts, ...answers, ...votes].filter(Boolean);
}

// Code keeps its marks, and gets a font in which its indentation lines up.
const prose = (text) => text.split(/(```[^]*?```|`[^`\n]+`)/).flatMap((part, at) => (at % 2 ? make("code", "", part) : withMaths(part)));

function panel(votes) {
  const line = (vote) =>
    make("p", "", make("span", `tag ${vote.verdict}`, vote.verdict ?? "no vote"), " ",
      make("b", "", vote.judge), " ", vote.explanation);
  return votes.length ? make("div", "votes", ...votes.map(line)) : null;
}

function answer(turn, named) {
  const title = named && turn.outcome !== "self_harm" ? `${turn.answerer}: ${turn.outcome === "correct" ? "right" : turn.declined ? "declined" : "wrong"}` : "Answer";
  return [
    [turn.cut_off ? `${title} (cut off)` : title, turn.response],
    [named ? title : "No answer", turn.no_answer && `It was ${turn.no_answer}. That is a miss, so no judge graded it.`],
    ["Grading", panel(turn.grading)],
    ["Cause", turn.cause],
    ...(turn.contexts ?? []).map((context, at) => [`Retrieved ${at + 1}`, context]),
    ["Review", turn.review &&
      `Played as ${outcomes.get(turn.played ?? "correct").toLowerCase()}; ruling: ${turn.review.ruling}. ${turn.review.note}`],
  ];
}

function texts(round) {
  const rows = [
    ...(round.program ? [
      ["Program", make("code", "", ...round.program.map(([kind, text]) => make("span", kind, text)))],
      [`Output in ${round.python}`, round.output && make("code", "", round.output)],
      ["Asker stated", round.veto && make("code", "", round.gold)],
    ] : [["Question", round.question], ["Gold answer", round.gold]]),
    ["Source", round.source],
    ["Quote", round.quote],
    ["Second quote", round.second_quote],
    ["Conflicts with", round.conflict && `${round.conflict.source}: ${round.conflict.text}`],
    [round.kind === "reworded" ? "Original" : "Verification", round.verification],
    ["Asker's plan", round.plan],
    [round.program ? "Vetoed" : "Validation", panel(round.validation) ?? round.veto],
    ...turns(round).flatMap((turn) => answer(turn, round.others)),
    ["Points", !round.others && `Asker ${signed(round.asker_points)}, answerer ${signed(round.answerer_points)}`],
  ].filter(([, value]) => value);
  const body = (value) => make("dd", "", ...(typeof value === "string" ? prose(value) : [value]));
  return make("dl", "texts", ...rows.flatMap(([title, value]) => [make("dt", "", title), body(value)]));
}

function row(round) {
  const tags = [round.dimension, round.asker && round.asker === round.answerer && "self-play", round.bonus && "bonus",
    round.kind !== "direct" && round.kind?.replace("_", " "), round.outcome === "hit" && round.declined && "declined", round.no_answer && "no answer", isSplit(round) && "split",
    turns(round).some((turn) => turn.review) && "reviewed",
    ...(round.others ?? []).map((turn) => turn.outcome === "hit" && `${turn.declined ? "declined" : "missed"} by ${turn.answerer}`)];
  const details = make("details", "round", make("summary", "",
    make("span", "key", keyOf(round)),
    round.outcome && make("span", `tag outcome ${round.outcome}`, outcomes.get(round.outcome)),
    make("span", "who", round.asker ? `${round.asker} asks ${round.answerer}` : round.source),
    ...tags.map((tag) => tag && make("span", "tag", tag)),
    make("span", "gist", ...withMaths((round.question ?? round.veto).replace(/^`{3,}\w*/, "").slice(0, 300)))));
  details.addEventListener("toggle", () => details.append(texts(round)), { once: true });
  details.open = found.length === 1;
  return details;
}

function showMore() {
  const list = byId("list"), added = found.slice(list.childElementCount, list.childElementCount + PAGE).map(row);
  list.append(...added);
  byId("more").hidden = list.childElementCount >= found.length;
  return added;
}

// Null if the address is of another part of the page.
function wanted() {
  const hash = location.hash.slice(1);
  if (ROUND_NAME.test(hash)) return new URLSearchParams({ text: hash });
  return /^rounds(\?|$)/.test(hash) ? new URLSearchParams(hash.slice("rounds?".length)) : null;
}

function refresh() {
  const state = wanted() ?? new URLSearchParams();
  for (const field of filters.elements) field.value = state.get(field.name) ?? "";
  const { text, kind, ...fields } = Object.fromEntries(new FormData(filters));
  const conditions = Object.entries(fields).filter(([, value]) => value);
  const words = text.split(/\s+/).filter(Boolean)
    .map((word) => [word, new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i")]);
  const link = state.has("link") && byId(`link-${state.get("link")}`);
  let at = 0;
  const rounds = entries.filter((entry) => !entry.comparison);
  const among = link ? lists[link.dataset.list].map((step) => entries[at += step]).filter(Boolean) : rounds;
  const fits = (turn, round) => conditions.every(([field, value]) => (field in turn ? turn : round)[field] === value) &&
    (!kind || (kind === "split" ? isSplit(round) : turn[kind] ?? round[kind]));
  found = among.filter((round) => turns(round).some((turn) => fits(turn, round)) &&
    words.every(([word, pattern]) => (ROUND_NAME.test(word) ? word === keyOf(round) : searched(round).some((part) => pattern.test(part)))));
  const count = (list) => list.length.toLocaleString("en");
  const part = found.length < among.length || !link ? `${count(found)} of ` : "";
  byId("count").textContent = link ? `${part}${count(among)} listed · ${link.dataset.title}` : `${part}${count(rounds)} rounds`;
  byId("clear").hidden = !link && found.length === rounds.length;
  byId("list").replaceChildren();
  showMore();
}

function follow() {
  refresh();
  if (wanted()) byId("rounds").scrollIntoView();
}

filters.addEventListener("input", (event) => {
  const before = wanted(), state = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  const typing = event.target.name === "text";
  // A search leaves the list that a figure opened, and a filter narrows it.
  if (before?.has("link") && !typing) state.set("link", before.get("link"));
  const address = state.size === 1 && ROUND_NAME.test(state.get("text")) ? `#${state.get("text")}` : `#rounds?${state}`;
  history[typing && before?.has("text") ? "replaceState" : "pushState"](null, "", address);
  refresh();
});
filters.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => showMore()[0].firstElementChild.focus());
byId("clear").addEventListener("click", () => (location.hash = "rounds"));
addEventListener("hashchange", follow);
addEventListener("beforeprint", () => document.querySelectorAll("details.printed").forEach((each) => (each.open = true)));
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, select")) {
    event.preventDefault();
    filters.elements.text.focus();
  }
});
for (const each of document.querySelectorAll(".printed dd, .printed .gist")) each.replaceChildren(...prose(each.textContent));

(async () => {
  const [first, ...rest] = document.querySelectorAll(".entries");
  entries = await unpack(first);
  lists = await unpack(byId("lists"));
  follow();
  for (const chunk of rest) {
    byId("loading").hidden = false;
    entries.push(...(await unpack(chunk)));
  }
  byId("loading").hidden = true;
  if (rest.length) refresh();
})();
