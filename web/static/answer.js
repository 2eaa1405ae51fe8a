// Turns the engine's answer into elements.
/* global element, commandBox */
/* exported answerElements, excerptElements */
"use strict";

const SEVERITY_WORDS = {
  error: "This stops it",
  slow: "This makes it slow",
  warning: "This may cause trouble",
  harmless: "Harmless",
};

/** @type {Record<string, string>} */
const NEED_WORDS = { root: "administrator rights", login: "a new login", reboot: "a restart" };

/**
 * @param {string} address
 * @param {string} words
 * @returns {HTMLElement} a link that leaves this page, and the log in it, open
 */
function linkElement(address, words) {
  const link = element("a", "", words);
  link.setAttribute("href", address);
  link.setAttribute("target", "_blank");
  return link;
}

/**
 * @param {string} line
 * @param {string} quoted from the log; an address out of this stays text
 * @returns {HTMLElement}
 */
function proseElement(line, quoted) {
  const pieces = line.split(/(https:\/\/[^\s"<>]*[\w/])/);
  const isLink = (/** @type {number} */ i) => i % 2 && !quoted.includes(pieces[i]);
  return element("p", "", ...pieces.map((piece, i) => (isLink(i) ? linkElement(piece, piece) : piece)));
}

/**
 * @param {string} text lines of prose, and commands that begin with "$ "
 * @param {string} quoted from the log
 * @returns {HTMLElement[]}
 */
function adviceElements(text, quoted) {
  return text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) =>
      line.startsWith("$ ") ? commandBox(element("pre", "", line.slice(2))) : proseElement(line, quoted),
    );
}

/**
 * @param {string} cause
 * @returns {HTMLElement}
 */
function causeLink(cause) {
  return linkElement(`causes/${encodeURIComponent(cause)}.html`, cause);
}

/**
 * @param {Finding} finding
 * @returns {HTMLElement[]} all but its title
 */
function findingBody(finding) {
  const parts = [];
  const quoted = finding.evidence.join("\n");
  if (quoted) parts.push(element("pre", "", quoted));
  if (finding.why) parts.push(element("p", "", finding.why));
  if (finding.fix) parts.push(element("h3", "", "What to do"), ...adviceElements(finding.fix, quoted));
  const needs = finding.needs.map((need) => NEED_WORDS[need] || need);
  if (needs.length) parts.push(element("p", "", `This needs ${needs.join(" and ")}.`));
  if (finding.verify)
    parts.push(...adviceElements(`To see whether it worked:\n$ ${finding.verify}`, quoted));
  for (const advice of finding.avoid)
    parts.push(element("p", "", element("strong", "", "Avoid: "), advice));
  const others = finding.could_be.flatMap((cause, i) => [i ? ", " : "", causeLink(cause)]);
  if (others.length) parts.push(element("p", "", "If that does not help, see ", ...others, "."));
  parts.push(element("p", "faint", "More, with sources: ", causeLink(finding.cause)));
  return parts;
}

/**
 * A symptom of an earlier finding, or a harmless one, is folded.
 * @param {Finding} finding
 * @param {number} index
 * @returns {HTMLElement}
 */
function findingElement(finding, index) {
  const words = finding.follows_from ? "Follows from the above" : SEVERITY_WORDS[finding.severity];
  const title = element("h2", "", finding.title);
  const isFolded = index > 0 && (finding.follows_from || finding.severity === "harmless");
  const body = isFolded
    ? [element("details", "", element("summary", "", title), ...findingBody(finding))]
    : [title, ...findingBody(finding)];
  const label = element("p", "severity", finding.runs_ago ? `${words} (in an earlier run)` : words);
  const article = element("article", `finding ${finding.severity}`, label, ...body);
  article.dataset.cause = finding.cause;
  return article;
}

/**
 * @param {Report} report with next steps
 * @returns {HTMLElement}
 */
function failureElement({ failure, unexplained, next_steps }) {
  const quoted = failure ? failure.lines.map((quote) => quote.text) : [];
  const lines = [...new Set([...quoted, ...unexplained])].join("\n");
  const steps = next_steps.map((step) => element("li", "", ...adviceElements(step, lines)));
  return element(
    "article",
    "finding warning",
    element("p", "severity", "This text does not show the cause"),
    element("h2", "", failure ? failure.title : "Something went wrong"),
    lines && element("pre", "", lines),
    element("h3", "", "What to try next"),
    element("ol", "", ...steps),
  );
}

/**
 * @param {Unchecked} unchecked
 * @returns {HTMLElement}
 */
function uncheckedElement({ check, reason, command }) {
  const words = element("p", "", element("strong", "", "Not checked: "), check, reason ? ` (${reason})` : "");
  return element("section", "", words, command ? commandBox(element("pre", "", command)) : "");
}

/**
 * @param {Report} report
 * @returns {HTMLElement[]}
 */
function answerElements(report) {
  return [...verdictElements(report), ...report.unchecked.map(uncheckedElement)];
}

/**
 * @param {Report} report
 * @returns {HTMLElement[]}
 */
function verdictElements(report) {
  const findings = report.findings.map(findingElement);
  const problem = report.findings.find((finding) => finding.severity !== "harmless");
  if (report.next_steps.length) {
    // The last run leads, also where its failure has no known cause.
    const leads = !problem || problem.runs_ago > (report.failure ? report.failure.runs_ago : 0);
    return leads ? [failureElement(report), ...findings] : [...findings, failureElement(report)];
  }
  if (problem) return findings;
  const advice =
    "If your program fails all the same, its error is not in this text. Paste everything that " +
    "it printed, from its start to the failure.";
  const heading = element("h2", "", "No known problem in this text");
  return [element("section", "", heading, element("p", "", advice)), ...findings];
}

/**
 * The log's lines, with those of the findings and of an unexplained failure marked.
 * @param {Answer} answer
 * @returns {HTMLElement[]}
 */
function excerptElements({ report, excerpt }) {
  /** @type {(quote: Quote) => string} */
  const place = (quote) => `${quote.line} ${quote.file}`;
  const quotes = report.findings.flatMap((finding) => finding.lines);
  if (report.failure) quotes.push(...report.failure.lines, ...report.unexplained_lines);
  const marked = new Set(quotes.map(place));
  return excerpt.flatMap((quote, i) => {
    const line = element(marked.has(place(quote)) ? "mark" : "span", "", quote.text || " ");
    line.dataset.number = String(quote.line);
    const before = excerpt[i - 1] || { file: null, line: 0 };
    if (quote.file !== before.file) return [element("span", "gap", quote.file || ""), line];
    return quote.line === before.line + 1 ? [line] : [element("span", "gap", "…"), line];
  });
}
