// Jobs: one action on many players.

import { get, path, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, exact, words } from "../lib/format.js";
import { readInt } from "../lib/json.js";
import { may } from "../lib/session.js";
import { confirmAction } from "../parts/confirm.js";
import { button, consent, field, form, input, select, submit } from "../parts/controls.js";
import { live } from "../parts/live.js";
import { operationFields } from "../parts/operation.js";
import { warningsView } from "../parts/preview.js";
import { amounts, badge, card, empty, facts, muted, notice, pageHead, playerLink, progress, table, time, toneOf } from "../parts/widgets.js";

/** @import { Int } from "../lib/json.js" */
/** @import { Visit } from "../lib/place.js" */
/** @import { Cause, Operation } from "../lib/support.js" */
/** @typedef {Operation & {players_text?: string, list?: string, everyone?: boolean, total?: number, per_second?: Int, unless?: string[]}} JobRequest */
/**
 * @typedef {JobRequest & {id: number, state: string, started: string, percent: number, stalled?: string, changed: number, unchanged: number,
 *   unknown: number, warnings?: Cause[], dropped?: Record<string, Int>, examples?: {player: string, unknown?: boolean, paid?: Record<string, Int>}[],
 *   refused: number, failed: number, paid?: Record<string, Int>, failures?: {player: string, detail: string}[]}} Job
 */

/** Players a second, for the dry run that comes before a start. */
const trialRate = 2000;

/** @returns {Promise<{jobs: Job[]}>} */
const getJobs = () => get("v1/admin/jobs");

/** @param {Visit} visit */
export function jobsPage({ params, signal }) {
  const list = live({
    signal,
    everyMs: 1500,
    load: getJobs,
    draw: ({ jobs }, refresh) => (jobs.length ? jobs.map((job) => jobCard(job, refresh)) : card(null, empty("No job has been run."))),
  });
  return [
    pageHead("Jobs", "One action on many players, offline and sunk ones included. A job resumes if its node stops."),
    card("New job", jobForm(params.get("quest") ?? "", list.refresh)),
    list.element,
  ];
}

/** @param {JobRequest} job */
function describe(job) {
  const what = [
    job.action === "grant_reward" ? "Grant the reward of" : words(job.action),
    job.progress !== undefined && `to ${exact(job.progress)} in`,
    job.claim && "and claim",
    job.part && `part ${job.part} of`,
    job.task !== undefined && `task ${job.task} of`,
    job.quest !== undefined && `quest ${job.quest}`,
    job.period && `of ${job.period}`,
  ];
  const who = job.everyone ? "everyone" : job.list ? `the list ${job.list}` : counted(job.total ?? 0, "player");
  const rewards = job.rewards_again === undefined ? "" : job.rewards_again ? "; rewards can be earned again" : "; rewards are not paid again";
  return `${what.filter(Boolean).join(" ")}, for ${who}${rewards}`;
}

/**
 * @param {string} quest
 * @param {() => Promise<void>} refresh
 */
function jobForm(quest, refresh) {
  const operation = operationFields(["complete", "set_progress", "grant_reward", "unlock", "reset", "retry_delivery", "erase"], quest);
  const who = select("who", [["players", "These players"], ["list", "An imported list"], ["everyone", "Everyone"]]);
  const players = h("textarea", { name: "players", rows: 3, spellcheck: "false" });
  const list = input("list");
  const rate = input("rate", { inputmode: "numeric", placeholder: "200" });
  const [playersField, listField] = [field("Player ids", players, "One a line, or a table with a player column, as in a list's file."), field("List", list)];
  const showFields = () => {
    players.required = who.value === "players";
    list.required = who.value === "list";
    [playersField.hidden, listField.hidden] = [!players.required, !list.required];
  };
  who.addEventListener("input", showFields);
  showFields();

  /** @param {string} pressed */
  async function run(pressed) {
    /** @type {JobRequest} */
    const job = { ...operation.read(), dry_run: pressed !== "start", per_second: readInt("Players a second", rate.value) };
    if (who.value === "players") job.players_text = players.value;
    else if (who.value === "list") job.list = list.value;
    else job.everyone = true;
    await (job.dry_run ? postJob(job) : start(job));
    await refresh();
  }
  return form(run,
    operation.element,
    h("div", "fields", field("For", who), listField, field("Players a second", rate)),
    playersField,
    h("div", "row", submit("Dry run", { value: "dry" }),
      may("operator") ? submit("Start for real", { value: "start", class: undefined }) : muted("Only an operator can start it.")));
}

/** @type {(job: JobRequest, reason?: string) => Promise<Job>} */
const postJob = (job, reason) => send("POST", "v1/admin/jobs", { body: job, reason });

/** @type {(job: Job, reason?: string) => Promise<Job>} */
const stopJob = (job, reason) => send("POST", path`v1/admin/jobs/${job.id}/cancel`, { reason });

const repeatWarnings = ["same_job", "same_action"];

/**
 * Starts a job, once a dry run of it has shown what it would do.
 * @param {JobRequest} job
 */
async function start(job) {
  let trial = await postJob({ ...job, dry_run: true, per_second: trialRate });
  const ranLately = trial.warnings?.some(({ code }) => repeatWarnings.includes(code));
  const closed = new AbortController();
  const outlook = h("div", { class: "preview", tabindex: 0, role: "group", "aria-label": "What would happen", "aria-busy": "true" });
  outlook.append(live({
    signal: closed.signal,
    everyMs: 500,
    load: async () => (trial = trial.state === "running" ? await get(path`v1/admin/jobs/${trial.id}`) : trial),
    draw: () => {
      // One over millions need not be waited out: its first figures show what it does.
      if (trial.state !== "running" || trial.changed + trial.unchanged + trial.refused + trial.failed > 0) outlook.ariaBusy = null;
      return [trial.percent < 100 && h("b", "", `So far, at ${trial.percent}% of a dry run:`), tally(trial)];
    },
  }).element);

  const erases = job.action === "erase";
  await confirmAction({
    title: "Start this job",
    verb: "Start",
    danger: erases || job.action === "reset" || ranLately,
    content: [
      h("p", "", h("b", "", `${describe(trial)}.`), " Cancelling stops it, but undoes nothing."),
      warningsView(trial.warnings),
      outlook,
      ranLately && consent("repeat", "Run it a second time"),
      erases && field("Type “erase”", input("again", { required: true, pattern: "erase", "data-fresh": true })),
    ],
    // Someone else may start the same job while the dialog is open.
    run: async (reason) => `Job ${(await postJob({ ...job, unless: ranLately ? undefined : repeatWarnings }, reason)).id} has started.`,
  });
  closed.abort();
  if (trial.state === "running") await stopJob(trial);
}

/** @param {Job} job */
function cancel(job) {
  return confirmAction({
    title: `Cancel job ${job.id}`,
    verb: "Stop the job",
    content: h("p", "", "What it has done stays done."),
    run: async (reason) => {
      await stopJob(job, reason);
      return `Job ${job.id} is stopped.`;
    },
  });
}

/**
 * @param {Job} job
 * @param {() => Promise<void>} refresh
 */
function jobCard(job, refresh) {
  const aside = [
    job.dry_run && badge("dry run", "accent"),
    badge(job.state),
    job.state === "running" && may("operator") &&
      button("Cancel", () => cancel(job).then(refresh), { class: "small", "aria-label": `Cancel job ${job.id}` }),
  ];
  return card({ title: [muted(`${job.id}. `), describe(job)], aside },
    progress(job.percent, 100, toneOf(job.state)),
    warningsView(job.warnings),
    tally(job));
}

/** @param {Job} job */
function tally(job) {
  return h("div", "stack",
    job.unknown > 0 && notice("warn", `Nothing ${job.dry_run ? "is" : "was"} stored for ${counted(job.unknown, "id")}. `,
      "Ids are exact: 007 is not 7, and case and spaces count."),
    facts([
      ["Started", !job.dry_run && time(job.started)],
      ["Waiting for", job.stalled],
      ["Players", `${exact(job.changed)} ${job.dry_run ? "would change" : "changed"}, ${exact(job.unchanged)} unchanged, ${exact(job.refused)} refused, ${exact(job.failed)} failed`],
      [job.dry_run ? "Would pay" : "Paid", amounts(job.paid)],
      [job.dry_run ? "Would drop these pending grants" : "Pending grants dropped", amounts(job.dropped)],
    ]),
    job.examples && h("details", { "data-key": `examples-${job.id}` }, h("summary", "", "The first of those affected"),
      table(job.examples.toSorted((a, b) => Number(b.unknown ?? false) - Number(a.unknown ?? false)), "", [
        ["Player", (one) => [playerLink(one.player), " ", one.unknown && badge("nothing stored", "warn")]],
        ["Would get", (one) => amounts(one.paid) || muted("No grant")],
      ])),
    job.failures && h("details", { "data-key": job.id }, h("summary", "", "The first of those refused or failed"),
      table(job.failures, "", [["Player", (one) => (one.player ? playerLink(one.player) : "Erased")], ["Why", (one) => one.detail]])));
}
