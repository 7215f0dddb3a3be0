// One entry of the report: a round, an imported question, or a question of a comparison.
// A model's text reaches the page only as text nodes.
const byId = (id) => document.getElementById(id);
const filters = byId("filters");
const outcomes = new Map([...filters.elements.outcome.options].map((option) => [option.value, option.text]));

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

const placeOf = (entry) => `${entry.game}.${entry.match}.${entry.round}`;
// The name of an entry in an address, such as 12.1.7 or comparison-3/12.1.7.
const nameOf = (entry) => entry.name ?? placeOf(entry);
const disagree = (votes) => new Set(votes.map((vote) => vote.verdict).filter(Boolean)).size > 1;
const signed = (points) => (points > 0 ? "+" : "") + points;

// An entry's answers. A round holds its own, and `others` holds those of a probe or a comparison.
const turnsOf = (entry) => [...(entry.answerer || !entry.others.length ? [entry] : []), ...(entry.others ?? [])];

function searchedTexts(entry) {
  const turns = turnsOf(entry);
  const votes = [...entry.validation, ...turns.flatMap((turn) => turn.grading)].map((vote) => vote.explanation);
  const texts = [entry.id, entry.question, entry.gold, entry.verification, entry.plan, entry.veto, entry.source, entry.quote];
  const answers = turns.flatMap((turn) => [turn.answerer, turn.response, turn.review?.note]);
  return [entry.asker, ...texts, ...answers, ...votes].filter(Boolean);
}

// Code keeps its backticks, and gets a font in which its indentation lines up.
const prose = (text) =>
  text.split(/(```[^]*?```|`[^`\n]+`)/).flatMap((part, at) => (at % 2 ? make("code", "", part) : withMaths(part)));

function votesElement(votes) {
  const line = (vote) =>
    make("p", "", make("span", `tag ${vote.verdict}`, vote.verdict ?? "no vote"), " ",
      make("b", "", vote.judge), " ", vote.explanation);
  return votes.length ? make("div", "votes", ...votes.map(line)) : null;
}

// The rows for one answer. Each is a heading, a value, and optionally a class.
function answerRows(turn, named) {
  const result = turn.outcome === "correct" ? "right" : turn.no_answer ? "no answer" : turn.declined ? "declined" : "wrong";
  const title = named && turn.answerer && turn.outcome !== "self_harm" ? `${turn.answerer}: ${result}` : "Answer";
  const graded = turn.played ? `The judges' result was “${outcomes.get(turn.played)}”. ` : "";
  return [
    [turn.cut_off ? `${title} (cut off)` : title, turn.response],
    [named ? title : "No answer", turn.no_answer && `It was ${turn.no_answer}. That is a miss, so no judge graded it.`],
    ["Grading", votesElement(turn.grading), "unprinted"],
    ["Cause", turn.cause],
    ["Retrieved", turn.contexts?.length === 0 && "The system retrieved nothing."],
    ...(turn.contexts ?? []).map((context, at) => [`Retrieved ${at + 1}`, context, "unprinted"]),
    ["Review", turn.review && `${graded}A person's ruling: ${turn.review.ruling}. ${turn.review.note}`],
  ];
}

// All that an entry holds. The answer of the `first` turn, if one is given, comes before the others.
function textsElement(entry, first) {
  const turns = [...new Set([first, ...turnsOf(entry)])].filter(Boolean);
  const rows = [
    ...(entry.program ? [
      ["Program", make("code", "", ...entry.program.map(([kind, text]) => make("span", kind, text)))],
      [`Output in ${entry.python}`, entry.output && make("code", "", entry.output)],
      ["Asker stated", entry.veto && make("code", "", entry.gold)],
    ] : [["Question", entry.question], ["Gold answer", entry.gold]]),
    ["Source", entry.source],
    ["Quote", entry.quote],
    ["Second quote", entry.second_quote],
    ["Conflicts with", entry.conflict && `${entry.conflict.source}: ${entry.conflict.text}`],
    [entry.kind === "reworded" ? "Original" : "Verification", entry.verification],
    ["Asker's plan", entry.plan],
    [entry.program ? "Vetoed" : "Validation", votesElement(entry.validation) ?? entry.veto],
    ...turns.flatMap((turn) => answerRows(turn, entry.others)),
    ["Points", !entry.others && `Asker ${signed(entry.asker_points)}, answerer ${signed(entry.answerer_points)}`],
  ].filter(([, value]) => value);
  return make("dl", "texts", ...rows.flatMap(([title, value, className = ""]) =>
    [make("dt", className, title), make("dd", className, ...(typeof value === "string" ? prose(value) : [value]))]));
}

// A line of the list, which opens to show the entry. Its outcome is that of the `turn`, if one is given.
function entryElement(entry, turn) {
  const own = turn ?? (entry.comparison ? entry.others.at(-1) : entry);
  const others = turnsOf(entry).filter((other) => other !== own);
  const missed = own.outcome === "hit";
  const tags = [
    entry.comparison && `comparison ${entry.comparison}`,
    entry.dimension,
    entry.asker && entry.asker === own.answerer && "self-play",
    entry.bonus && "bonus",
    entry.kind !== "direct" && entry.kind?.replace("_", " "),
    missed && own.declined && "declined",
    own.no_answer && "no answer",
    (disagree(entry.validation) || turnsOf(entry).some((any) => disagree(any.grading))) && "split",
    (entry.review || turnsOf(entry).some((any) => any.review)) && "reviewed",
    ...others.map((other) => other.outcome === "hit" && `${other.declined ? "declined" : "missed"} by ${other.answerer}`),
  ];
  const who = entry.asker ? `${entry.asker} asks ${own.answerer}` : [own.answerer, entry.id ?? entry.source].filter(Boolean).join(" · ");
  const details = make("details", "round", make("summary", "",
    make("span", "key", placeOf(entry)),
    own.outcome && make("span", `tag outcome ${own.outcome}`, entry.comparison && missed ? "Missed" : outcomes.get(own.outcome)),
    make("span", "who", who),
    ...tags.map((tag) => tag && make("span", "tag", tag)),
    make("span", "gist", ...withMaths((entry.question ?? entry.veto).replace(/^`{3,}\w*/, "").slice(0, 300)))));
  details.dataset.entry = nameOf(entry);
  details.addEventListener("toggle", () => details.append(textsElement(entry, entry.comparison ? null : turn)), { once: true });
  return details;
}
