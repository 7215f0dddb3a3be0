"use strict";
// LaTeX as MathML, built node by node. A formula with a command that is not known here stays as it was written.
const pairs = (text) => new Map(text.trim().split(/\s+/).map((pair) => pair.split(/=(.*)/)));
const LETTERS = pairs(`alpha=α beta=β gamma=γ delta=δ epsilon=ϵ varepsilon=ε zeta=ζ eta=η theta=θ kappa=κ lambda=λ mu=μ
  nu=ν xi=ξ pi=π rho=ρ sigma=σ tau=τ phi=ϕ varphi=φ chi=χ psi=ψ omega=ω Gamma=Γ Delta=Δ Theta=Θ Lambda=Λ Pi=Π Sigma=Σ
  Phi=Φ Psi=Ψ Omega=Ω infty=∞ ell=ℓ hbar=ℏ emptyset=∅ partial=∂ nabla=∇`);
const SIGNS = pairs(`times=× cdot=⋅ div=÷ pm=± mp=∓ le=≤ leq=≤ ge=≥ geq=≥ ne=≠ neq=≠ approx=≈ equiv=≡ sim=∼ propto=∝ in=∈
  notin=∉ subset=⊂ subseteq=⊆ cup=∪ cap=∩ setminus=∖ land=∧ wedge=∧ lor=∨ vee=∨ lnot=¬ neg=¬ oplus=⊕ forall=∀ exists=∃
  to=→ rightarrow=→ leftarrow=← leftrightarrow=↔ Rightarrow=⇒ implies=⇒ iff=⇔ sum=∑ prod=∏ int=∫ circ=∘ mid=∣ dots=…
  ldots=… cdots=⋯ lfloor=⌊ rfloor=⌋ lceil=⌈ rceil=⌉ langle=⟨ rangle=⟩ bmod=mod mod=mod {={ }=} %=% $=$ |=‖`);
const FUNCTIONS = /^(sin|cos|tan|log|ln|exp|lim|min|max|gcd|det|deg|arg)$/;
const FORMULA = /\$\$([^$]{1,2000})\$\$|\\\[([^]{1,2000}?)\\\]|\\\((.{1,500}?)\\\)|(?<![\w\\$])\$(?=[^\s$])([^$\n`]{1,300}?)(?<=[^\s\\])\$(?![\w$({])/g;

// Signs that text between two single dollar signs is about money: a word, two operands with only a space
// between them, closing punctuation, or a range of amounts.
const PROSE = /\p{L}{3}|\p{Lo}|[\p{L}\d%]\s+[\p{L}\d]|[-–—/:,;]$|^[\d.,]+[kKM]?\s*[-–—~]\s*[\d.,]+[kKM]?$/u;
// The widest piece of a formula, in characters, that fits a line on a phone.
const WIDEST = 26;

function mathNode(tag, ...children) {
  const node = document.createElementNS("http://www.w3.org/1998/Math/MathML", tag);
  node.append(...children);
  return node;
}

function sign(text) {
  const node = mathNode("mo", text);
  node.setAttribute("stretchy", "false");
  return node;
}

// The source of a formula as an mrow element. Throws if the source is not understood.
function parseFormula(source) {
  const tokens = source.match(/\\(?:text|textbf|mathrm|operatorname)\{[^{}\\]*\}|\\[a-zA-Z]+|\\.|\d+(?:\.\d+)?|\S/gu) ?? [];

  function row(closing) {
    const nodes = [];
    while (tokens.length && tokens[0] !== closing) {
      let base = "^_".includes(tokens[0]) ? mathNode("mrow") : atom();
      const scripts = {};
      while (["^", "_"].includes(tokens[0]) && !scripts[tokens[0]]) scripts[tokens.shift()] = argument();
      const { _: low, "^": high } = scripts;
      if (low || high) base = mathNode(low && high ? "msubsup" : low ? "msub" : "msup", base, ...[low, high].filter(Boolean));
      nodes.push(base);
    }
    if (tokens.shift() !== closing) throw new SyntaxError("unclosed");
    return mathNode("mrow", ...nodes);
  }

  function argument() {
    // As in TeX, \frac12 takes one digit for each part.
    if (/^\d./.test(tokens[0])) tokens.splice(0, 1, ...tokens[0]);
    return atom();
  }

  function atom() {
    const token = tokens.shift(), name = token.slice(1);
    if (token === "{") return row("}");
    if (/^\d/.test(token)) return mathNode("mn", token);
    if (token[0] !== "\\") return /\p{L}/u.test(token) ? mathNode("mi", token) : sign(token === "-" ? "−" : token);
    if (name.includes("{") && name.length > 1) return mathNode("mtext", name.replace(/^\w+\{|\}$/g, "").replaceAll(" ", "\u00a0"));
    if (/^[dt]?frac$/.test(name)) return mathNode("mfrac", argument(), argument());
    if (name === "sqrt" && tokens[0] !== "[") return mathNode("msqrt", argument());
    if (name === "pmod") return mathNode("mrow", mathNode("mtext", "\u00a0(mod\u00a0"), argument(), sign(")"));
    if (name === "boxed") return argument();
    if (/^(left|right|displaystyle|q?quad|[,;! ])$/.test(name)) return mathNode("mrow");
    if (FUNCTIONS.test(name)) return mathNode("mtext", `${name}\u2009`);
    if (LETTERS.has(name)) return mathNode("mi", LETTERS.get(name));
    if (SIGNS.has(name)) return sign(SIGNS.get(name));
    throw new SyntaxError(token);
  }

  return row(undefined);
}

// About how many characters wide a node is.
function widthOf(node) {
  const widths = [...node.children].map(widthOf);
  if (node.localName === "mfrac") return Math.max(...widths);
  if (!widths.length) return node.localName === "mo" ? 2 : node.textContent.length;
  return widths.reduce((sum, width) => sum + width);
}

// A node as pieces that each fit a line. A fraction, root or power that is too wide is written along the line.
function piecesOf(node) {
  if (widthOf(node) <= WIDEST) return [node];
  const [first, second, third] = node.children;
  const bracketed = (part) => (widthOf(part) > 1 ? [sign("("), ...piecesOf(part), sign(")")] : [part]);
  switch (node.localName) {
    case "mrow": return [...node.children].flatMap(piecesOf);
    case "mfrac": return [...bracketed(first), sign("/"), ...bracketed(second)];
    case "msqrt": return [sign("√"), ...bracketed(first)];
    case "msup": return [...piecesOf(first), sign("^"), ...bracketed(second)];
    case "msub": return [...piecesOf(first), sign("_"), ...bracketed(second)];
    case "msubsup": return [...piecesOf(first), sign("_"), ...bracketed(second), sign("^"), ...bracketed(third)];
    default: return node.textContent.match(/\S{1,20}\s*|\s+/gu).map((part) => mathNode(node.localName, part));
  }
}

// Browsers do not break a math element, so a long formula becomes several, between which a line may break.
function formulaElements(source) {
  const whole = parseFormula(source);
  if (widthOf(whole) <= WIDEST) return [mathNode("math", whole)];
  const elements = [mathNode("math")];
  for (const piece of piecesOf(whole)) {
    if (widthOf(elements.at(-1)) + widthOf(piece) > WIDEST) elements.push(mathNode("math"));
    elements.at(-1).append(piece);
    if (piece.localName === "mo" && /^[-−+=<>≤≥≠≈≡×⋅,⇒]$/.test(piece.textContent) && elements.at(-1).children.length > 1) {
      // The empty operand keeps the spacing of a sign between two terms.
      elements.at(-1).append(mathNode("mi"));
      elements.push(mathNode("math"));
    }
  }
  return elements.flatMap((element) => [element, document.createElement("wbr")]);
}

// Splits a text into strings and the elements of its formulas.
function withMaths(text) {
  const parts = [];
  let at = 0;
  for (const found of text.matchAll(FORMULA)) {
    const source = found.slice(1).find(Boolean);
    if (found[4] && !/[\\^]|_[{\d]/.test(source) && PROSE.test(source)) continue;
    try {
      parts.push(...[text.slice(at, found.index), ...formulaElements(source)]);
      at = found.index + found[0].length;
    } catch { /* It stays as text. */ }
  }
  return [...parts, text.slice(at)];
}
