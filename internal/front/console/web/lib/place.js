// The address after the #, which names a page and what it shows.

import { queryString } from "./api.js";

/** @import { Query } from "./api.js" */
/**
 * @typedef {object} Visit one stay on a page
 * @property {URLSearchParams} params
 * @property {AbortSignal} signal aborted when the user leaves
 */

/**
 * @param {string} page
 * @param {Query} [params]
 */
export const href = (page, params = {}) => `#/${page}${queryString(params)}`;

/**
 * @param {string} page
 * @param {Query} [params]
 */
export function go(page, params) {
  location.hash = href(page, params);
}

/** Shows the current page afresh. */
export const reopen = () => dispatchEvent(new Event("hashchange"));

export function here() {
  const [, page = "", query = ""] = /^#\/([^?]*)(.*)$/.exec(location.hash) ?? [];
  return { page: page || "overview", params: new URLSearchParams(query) };
}
