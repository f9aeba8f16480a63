// Says at the top of every page what is down or failing.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href } from "../lib/place.js";
import { live } from "./live.js";
import { muted, notice } from "./widgets.js";

/** @typedef {{on_redis: boolean, store_down: boolean, problem?: string, failing: {downstream: string, node: string}[]}} Status */

/** @returns {Promise<Status>} */
export const getStatus = () => get("v1/admin/status");

/** @param {Status} status */
export const failingNames = ({ failing }) => [...new Set(failing.map(({ downstream }) => downstream))];

/** @param {AbortSignal} signal */
export function alarm(signal) {
  const { element } = live({
    signal,
    everyMs: 3000,
    load: getStatus,
    draw: (status) => [problem(status), ...failingNames(status).map((name) => failure(name, status))],
  });
  element.classList.add("alarm");
  return element;
}

/** @param {Status} status */
function problem({ on_redis: onRedis, store_down: down, problem: cause }) {
  if (down) {
    return notice("bad", h("b", "", onRedis ? "Redis is down. " : "The store is down. "),
      "Events and requests are refused, so senders must retry them, and nothing is paid. Figures below may be out of date.",
      h("details", { "data-key": "cause" }, h("summary", "", "The error"), muted(cause)));
  }
  return cause && notice("bad", h("b", "", "This node is not ready: "), cause);
}

/**
 * @param {string} name
 * @param {Status} status
 */
function failure(name, { failing }) {
  const nodes = failing.filter(({ downstream }) => downstream === name).map(({ node }) => node).join(", ");
  if (name !== "rewards") return notice("warn", h("b", "", `Calls to ${name} are failing. `), `The last one failed, on ${nodes}.`);
  return notice("warn", h("b", "", "Rewards are failing. "), `The last delivery failed, on ${nodes}. `,
    h("a", { href: href("grants") }, "Pending grants"), " are kept.");
}
