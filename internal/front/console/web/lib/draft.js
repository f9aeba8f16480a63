// The catalog that is being edited. It outlives a visit to another page, and a new sign-in.

import { getFolder } from "./catalog.js";

/** @import { Folder } from "./catalog.js" */

const starter = { name: "catalog.yaml", text: "attributes: {}\nquests: []\n" };

/** @type {Folder | undefined} */
let unpublished;

addEventListener("beforeunload", (event) => {
  if (unpublished) event.preventDefault();
});

export const draft = {
  /** Gives the edited files or, if there are none, the live ones. */
  async open() {
    const folder = unpublished ?? await getFolder();
    if (folder.files.length === 0) folder.files.push({ ...starter });
    return folder;
  },
  edited: () => unpublished !== undefined,
  keep(/** @type {Folder} */ folder) {
    unpublished = folder;
  },
  drop() {
    unpublished = undefined;
  },
};
