"use strict";
// The browser of rounds. A model's text reaches the page only as text nodes.
const PAGE = 40;
const byId = (id) => document.getElementById(id);
const rounds = [...document.querySelectorAll(".round-data")].map((data) => JSON.parse(data.textContent));
const sets = JSON.parse(byId("set-data").textContent);
const filters = byId("filters");
const outcomes = new Map([...filters.elements.outcome.options].map((option) => [option.value, option.text]));
let chosen = null; // The link whose rounds are shown, if any.
let found = [];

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

// Fenced code keeps its fences, and gets a font in which its indentation lines up.
const prose = (text) => text.split(/(```[^]*?```)/).map((part, at) => (at % 2 ? make("code", "", part) : part));

function panel(votes) {
  const line = (vote) =>
    make("p", "", make("span", `tag ${vote.verdict}`, vote.verdict ?? "no vote"), " ",
      make("b", "", vote.judge), " ", vote.explanation);
  return votes.length ? make("div", "votes", ...votes.map(line)) : null;
}

function answer(turn, named) {
  const title = named ? turn.answerer : "Answer";
  return [
    [turn.cut_off ? `${title} (cut off)` : title, turn.response],
    [named ? title : "No answer", turn.no_answer && `It was ${turn.no_answer}. That is a miss, so no judge graded it.`],
    ["Grading", panel(turn.grading)],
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
    ["Verification", round.verification],
    ["Asker's plan", round.plan],
    [round.program ? "Vetoed" : "Validation", panel(round.validation) ?? round.veto],
    ...turns(round).flatMap((turn) => answer(turn, round.others)),
    ["Points", !round.others && `Asker ${signed(round.asker_points)}, answerer ${signed(round.answerer_points)}`],
  ].filter(([, value]) => value);
  const body = (value) => make("dd", "", ...(typeof value === "string" ? prose(value) : [value]));
  return make("dl", "texts", ...rows.flatMap(([title, value]) => [make("dt", "", title), body(value)]));
}

function row(round) {
  const tags = [round.dimension, round.bonus && "bonus", round.no_answer && "no answer", isSplit(round) && "split",
    turns(round).some((turn) => turn.review) && "reviewed",
    ...(round.others ?? []).map((turn) => turn.outcome === "hit" && `missed by ${turn.answerer}`)];
  const details = make("details", "round", make("summary", "",
    make("span", "key", keyOf(round)),
    round.outcome && make("span", `tag outcome ${round.outcome}`, outcomes.get(round.outcome)),
    make("span", "who", round.asker ? `${round.asker} asks ${round.answerer}` : round.source),
    ...tags.map((tag) => tag && make("span", "tag", tag)),
    make("span", "gist", (round.question ?? round.veto).replace(/^`{3,}\w*/, "").slice(0, 300))));
  details.addEventListener("toggle", () => details.append(texts(round)), { once: true });
  details.open = found.length === 1;
  return details;
}

function showMore() {
  const list = byId("list");
  list.append(...found.slice(list.childElementCount, list.childElementCount + PAGE).map(row));
  byId("more").hidden = list.childElementCount >= found.length;
}

function refresh() {
  const { text, kind, ...fields } = Object.fromEntries(new FormData(filters));
  const wanted = Object.entries(fields).filter(([, value]) => value);
  const words = text.split(/\s+/).filter(Boolean)
    .map((word) => [word, new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i")]);
  found = (chosen ? sets[chosen.dataset.set].map((number) => rounds[number]) : rounds).filter(
    (round) =>
      turns(round).map((turn) => ({ ...round, ...turn })).some((turn) =>
        wanted.every(([field, value]) => turn[field] === value) &&
        (!kind || (kind === "split" ? isSplit(round) : turn[kind]))) &&
      words.every(([word, pattern]) => word === keyOf(round) || searched(round).some((part) => pattern.test(part))));
  const count = `${found.length.toLocaleString("en")} of ${rounds.length.toLocaleString("en")} rounds`;
  byId("count").textContent = chosen ? `${count} · ${chosen.dataset.title}` : count;
  byId("clear").hidden = !chosen && found.length === rounds.length;
  byId("list").replaceChildren();
  showMore();
}

function choose(link) {
  chosen = link;
  filters.reset();
  refresh();
}

filters.addEventListener("input", refresh);
filters.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", showMore);
byId("clear").addEventListener("click", () => choose(null));
document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-set]");
  if (!link) return;
  // A link to the address that is already shown adds no history, so Back would not return to the figure.
  if (location.hash === "#rounds") history.replaceState(null, "", `#${link.closest("[id]").id}`);
  choose(link);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, select")) {
    event.preventDefault();
    filters.elements.text.focus();
  }
});
refresh();
