// The catalog that is being edited. Each tab has its own, which outlives a reload; any tab can take up one that was left.

import { getFolder } from "./catalog.js";

/** @import { Folder } from "./catalog.js" */
/** @typedef {Folder & {after?: number, at?: string}} Draft after is the scheduled publish that it follows; at is as typed */
/** @typedef {{key: string, savedMs: number, draft: Draft}} Kept */

const starter = { name: "catalog.yaml", text: "attributes: {}\nquests: []\n" };

const key = sessionStorage.getItem("questd.draft") ?? crypto.getRandomValues(new Uint32Array(2)).join("-");
sessionStorage.setItem("questd.draft", key);

/** @type {Promise<IDBDatabase> | undefined} a catalog may be larger than sessionStorage holds */
let database;

/**
 * Makes one request, and waits until it is committed.
 * @template T
 * @param {(drafts: IDBObjectStore) => IDBRequest<T>} ask
 * @returns {Promise<T>}
 */
async function stored(ask) {
  database ??= new Promise((resolve, reject) => {
    const opening = indexedDB.open("questd");
    opening.onupgradeneeded = () => opening.result.createObjectStore("drafts", { keyPath: "key" });
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });
  const transaction = (await database).transaction("drafts", "readwrite");
  const request = ask(transaction.objectStore("drafts"));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** @returns {Promise<Kept[]>} none where the browser keeps nothing */
const allKept = () => stored((drafts) => drafts.getAll()).catch(() => []);

/** @type {Draft | undefined} */
let unpublished;
let [changes, savedChanges] = [0, 0];
let saving = Promise.resolve(true);

/**
 * Writes the newest state once the last write has ended, so that fast typing makes few writes.
 * @returns {Promise<boolean>} whether the browser has it
 */
function save() {
  changes++;
  saving = saving.then(async () => {
    const [draft, seen] = [unpublished, changes];
    if (seen === savedChanges) return true;
    if (draft) await stored((drafts) => drafts.put({ key, savedMs: Date.now(), draft }));
    else await stored((drafts) => drafts.delete(key));
    savedChanges = seen;
    return true;
  }).catch(() => false);
  return saving;
}

addEventListener("beforeunload", (event) => {
  if (unpublished && changes !== savedChanges) event.preventDefault();
});

export const draft = {
  /** @returns {Promise<Draft>} the edited files or, if there are none, the live ones */
  async open() {
    if (changes === 0) unpublished = (await allKept()).find((kept) => kept.key === key)?.draft;
    const folder = unpublished ?? await getFolder();
    if (folder.files.length === 0) folder.files.push({ ...starter });
    return folder;
  },
  edited: () => unpublished !== undefined,
  keep(/** @type {Draft} */ folder) {
    unpublished = folder;
    return save();
  },
  drop() {
    unpublished = undefined;
    return save();
  },
  /** Lists the drafts of other tabs, open or closed. */
  others: async () => (await allKept()).filter((kept) => kept.key !== key),
  forget: (/** @type {Kept} */ other) => stored((drafts) => drafts.delete(other.key)),
};
