// Generated from client/typescript/demo by `npm run generate`. Do not edit.

// src/error.ts
var QuestdError = class extends Error {
  name = "QuestdError";
  code;
  /** The HTTP status, if there was an answer. */
  status;
  /** If a request of events failed only in part: the players whose events did. */
  players;
  /** How long the server asked to be left alone. */
  retryAfterMs;
  constructor(code, detail, particulars = {}) {
    super(`${code}: ${detail}`, "cause" in particulars ? { cause: particulars.cause } : void 0);
    this.code = code;
    this.status = particulars.status;
    this.players = particulars.players;
    this.retryAfterMs = particulars.retryAfterMs ?? 0;
  }
  /** Whether the trouble may pass. If so, the request may also have taken effect. */
  get retryable() {
    return this.code === "busy" || this.code === "unavailable";
  }
};
function asQuestdError(error) {
  if (error instanceof QuestdError) return error;
  return new QuestdError("unavailable", describe(error), { cause: error });
}
function describe(error) {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? `${error.message}: ${error.cause.message}` : error.message;
}

// src/id.ts
function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// src/json.ts
var mark;
var textOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
function parse(json) {
  if (!/\d{16}/.test(json)) return JSON.parse(json);
  const prefix = mark ??= randomId();
  const marked = json.replaceAll(textOrNumber, (token) => isLargeInteger(token) ? `"${prefix}${token}"` : token);
  return JSON.parse(
    marked,
    (_name, value) => typeof value === "string" && value.startsWith(prefix) ? BigInt(value.slice(prefix.length)) : value
  );
}
function isLargeInteger(token) {
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
}
function stringify(value) {
  const prefix = mark ??= randomId();
  const marked = JSON.stringify(value, function(name, item) {
    const given = this[name];
    refuseInexact(name, given);
    return typeof given === "bigint" ? `${prefix}${given}` : item;
  });
  return marked.replaceAll(new RegExp(`"${prefix}(-?\\d+)"`, "g"), "$1");
}
function refuseInexact(name, value) {
  if (value instanceof Date && Number.isNaN(value.getTime())) {
    throw new QuestdError("invalid_request", `${name} is an invalid Date`);
  }
  if (typeof value !== "number") return;
  if (!Number.isFinite(value)) throw new QuestdError("invalid_request", `${name} is ${value}`);
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw new QuestdError("invalid_request", `${name} is ${value}, which a number may have rounded; give a bigint`);
  }
}

// src/clock.ts
var roughMs = 2e3;
var ServerClock = class {
  #offsetMs = Date.now() - performance.now();
  now() {
    return performance.now() + this.#offsetMs;
  }
  /** It then lags by the answer's way here, so a countdown never ends before the server's does. */
  set(serverMs) {
    this.#offsetMs = serverMs - performance.now();
  }
  /** Takes a rough time only if the clock is clearly wrong, as it is after the device has slept. */
  correct(serverMs) {
    if (Math.abs(serverMs - this.now()) > roughMs) this.set(serverMs);
  }
};

// src/wait.ts
var firstPauseMs = 200;
var longestPauseMs = 1e4;
function backoffMs(failures, last) {
  const ceiling = Math.min(firstPauseMs * 2 ** (failures - 1), longestPauseMs);
  return (last?.retryAfterMs ?? 0) + ceiling * (0.5 + Math.random() / 2);
}
function sleep(ms, signal) {
  if (signal?.aborted === true) return Promise.resolve();
  return new Promise((resolve) => {
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
    function wake() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
  });
}
var Watchdog = class {
  #controller = new AbortController();
  #parent;
  #timer;
  constructor(ms, parent) {
    this.#parent = parent;
    this.allow(ms);
    parent?.addEventListener("abort", this.stop);
    if (parent?.aborted === true) this.stop();
  }
  get signal() {
    return this.#controller.signal;
  }
  /** Counts the silence from now. */
  allow(ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#controller.abort(new Error(`no answer for ${ms} ms`));
    }, ms);
  }
  /** Gives up on work that takes no signal itself. */
  watch(work) {
    return new Promise((resolve, reject) => {
      work.then(resolve, reject);
      this.signal.throwIfAborted();
      this.signal.addEventListener("abort", () => {
        reject(this.signal.reason);
      });
    });
  }
  /** Ends whatever still uses the signal, and frees the timer. */
  stop = () => {
    clearTimeout(this.#timer);
    this.#parent?.removeEventListener("abort", this.stop);
    this.#controller.abort();
  };
};

// src/connection.ts
var dayMs = 24 * 60 * 60 * 1e3;
var Connection = class {
  timeoutMs;
  giveUpAfterMs;
  #options;
  #base;
  /** Shared by all requests, so that many refusals at once fetch one new token. */
  #token;
  constructor(options) {
    this.#options = options;
    this.#base = String(options.url).replace(/\/+$/, "");
    this.timeoutMs = options.timeoutMs ?? 15e3;
    this.giveUpAfterMs = options.giveUpAfterMs ?? 12e4;
    if (!/^https?:\/\/[^?#]+$/i.test(this.#base)) {
      throw new TypeError(`url must be like http://127.0.0.1:7480, not "${this.#base}"`);
    }
    if (!(this.timeoutMs > 0 && this.timeoutMs < dayMs && this.giveUpAfterMs >= 0 && this.giveUpAfterMs < dayMs)) {
      throw new RangeError("timeoutMs must be above 0, giveUpAfterMs at least 0, and both under a day");
    }
  }
  /** Sends a call until it is answered or refused, and returns the body. Every call must be safe to repeat. */
  async request(call) {
    const { body } = await this.persist(() => this.tryOnce(call));
    return body;
  }
  /** Repeats an attempt while its trouble may pass, until it is time to give up. */
  async persist(attempt) {
    const deadlineMs = Date.now() + this.giveUpAfterMs;
    for (let failures = 1; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        const failure = asQuestdError(error);
        const pauseMs = backoffMs(failures, failure);
        if (!failure.retryable || Date.now() + pauseMs > deadlineMs) throw failure;
        await sleep(pauseMs);
        if (Date.now() > deadlineMs + this.timeoutMs) throw failure;
      }
    }
  }
  /** The body is undefined for a 304. */
  async tryOnce(call) {
    const watchdog = new Watchdog(this.timeoutMs, call.signal);
    try {
      const response = await this.open(call, watchdog);
      const text = await response.text();
      return { headers: response.headers, body: response.status === 304 ? void 0 : parse(text) };
    } finally {
      watchdog.stop();
    }
  }
  /** Returns a successful answer, with its body unread. */
  async open(call, watchdog) {
    let response = await this.#fetch(call, watchdog);
    if (response.status === 401 && typeof this.#options.token === "function") {
      await response.body?.cancel();
      response = await this.#fetch(call, watchdog);
    }
    if (!response.ok && response.status !== 304) throw await refusalOf(response);
    return response;
  }
  async #fetch(call, watchdog) {
    const asked = this.#token ??= this.#askForToken();
    const forget = () => {
      if (this.#token === asked) this.#token = void 0;
    };
    const token = await watchdog.watch(asked).catch((error) => {
      forget();
      if (error instanceof QuestdError) throw error;
      throw new QuestdError("unavailable", `could not get a token: ${describe(error)}`, { cause: error });
    });
    const headers = defined({
      Authorization: token === "" ? void 0 : `Bearer ${token}`,
      "Content-Type": call.json === void 0 ? void 0 : "application/json",
      ...call.headers
    });
    const query = new URLSearchParams(defined(call.query ?? {})).toString();
    const send = this.#options.fetch ?? fetch;
    const response = await send(this.#base + call.path + (query === "" ? "" : `?${query}`), {
      method: call.method,
      headers,
      body: call.json ?? null,
      signal: watchdog.signal,
      cache: "no-store"
      // or a browser answers a 304 with the lobby that it kept, whose `now` is old
    });
    if (response.status === 401) forget();
    return response;
  }
  async #askForToken() {
    const { token = "" } = this.#options;
    const given = typeof token === "function" ? await token() : token;
    if (typeof given !== "string" || !/^[!-~]*$/.test(given.trim())) {
      throw new QuestdError("unauthorized", "a token must be a string in ASCII, with no space inside");
    }
    return given.trim();
  }
};
function playerPath(player2) {
  return `/v1/players/${segment("player", player2)}`;
}
function segment(name, value) {
  if (typeof value !== "string" || ["", ".", ".."].includes(value)) {
    throw new QuestdError("invalid_request", `${name} must be a string, and not empty, "." or ".."`);
  }
  return encodeURIComponent(value);
}
function defined(fields) {
  const given = Object.entries(fields).filter(([, value]) => value !== void 0);
  return Object.fromEntries(given.map(([name, value]) => [name, String(value)]));
}
async function refusalOf(response) {
  const { status, headers } = response;
  const retryAfterMs = (Number(headers.get("Retry-After")) || 0) * 1e3;
  if (headers.get("Content-Type")?.startsWith("application/problem+json") === true) {
    const problem = parse(await response.text());
    return new QuestdError(problem.code, problem.detail, { status, retryAfterMs, players: problem.players });
  }
  const passing = status >= 500 || status === 408 || status === 429;
  const detail = `status ${status} from something that is not questd, such as a proxy`;
  return new QuestdError(passing ? "unavailable" : "invalid_request", detail, { status, retryAfterMs });
}

// src/quests.ts
function applyChanges(base, answer) {
  const quests = byId([...base, ...answer.quests]);
  for (const id of answer.hidden ?? []) quests.delete(id);
  return (answer.order ?? [...quests.keys()]).flatMap((id) => quests.get(id) ?? []);
}
function overlay(shown, notice) {
  const fresh = byId(notice.quests ?? []);
  const hidden = new Set(notice.hidden);
  return shown.filter((quest) => !hidden.has(quest.id)).map((quest) => {
    const update = fresh.get(quest.id);
    return update === void 0 ? quest : updateQuest(quest, update);
  });
}
function hasUnknown(shown, notice) {
  const known = byId(shown);
  return (notice.quests ?? []).some((quest) => {
    const tasks = byId(known.get(quest.id)?.tasks ?? []);
    return !known.has(quest.id) || quest.tasks.some((task) => !tasks.has(task.id));
  });
}
function updateQuest(old, fresh) {
  const known = byId(old.tasks);
  const quest = withTexts(old, fresh);
  quest.tasks = fresh.tasks.flatMap((task) => {
    const oldTask = known.get(task.id);
    return oldTask === void 0 ? [] : updateTask(oldTask, task);
  });
  if (fresh.locked_by) quest.locked_by = updateParts(old.locked_by, fresh.locked_by);
  return quest;
}
function updateTask(old, fresh) {
  const task = withTexts(old, fresh);
  if (fresh.parts) task.parts = updateParts(old.parts, fresh.parts);
  if (fresh.blocked_by) task.blocked_by = updateParts(old.blocked_by, fresh.blocked_by);
  return task;
}
function updateParts(old, fresh) {
  return fresh.map((part, place) => {
    const oldPart = old?.length === fresh.length ? old[place] : void 0;
    if (oldPart === void 0) return part;
    const updated = withTexts(oldPart, part);
    if (part.parts) updated.parts = updateParts(oldPart.parts, part.parts);
    return updated;
  });
}
var texts = /* @__PURE__ */ new Set(["name", "description", "class", "area", "model", "meta", "rewards", "options"]);
function withTexts(old, fresh) {
  const kept = Object.entries(old).filter(([field]) => texts.has(field));
  return { ...Object.fromEntries(kept), ...fresh };
}
function nextDeadline(quests, afterMs) {
  return quests.flatMap((quest) => [
    quest.starts_at,
    quest.resets_at,
    quest.ends_at,
    quest.claim_until,
    ...quest.tasks.flatMap((task) => [task.ends_at, task.opens_at])
  ]).map((time) => time === void 0 ? Infinity : Date.parse(time)).reduce((first, ms) => ms > afterMs ? Math.min(first, ms) : first, Infinity);
}
function badgesOf(quests) {
  const owners = quests.flatMap((quest) => quest.tasks.filter((task) => task.can_claim === true).map(() => quest));
  return {
    claimable: owners.length,
    by_class: countEach(owners.flatMap((quest) => quest.class ?? [])),
    by_area: countEach(owners.flatMap((quest) => quest.area ?? []))
  };
}
function countEach(names) {
  const counts = /* @__PURE__ */ new Map();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Object.fromEntries(counts);
}
function byId(items) {
  return new Map(items.map((item) => [item.id, item]));
}
function same(a, b) {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  const others = new Map(Object.entries(b));
  const fields = Object.entries(a);
  return Array.isArray(a) === Array.isArray(b) && fields.length === others.size && fields.every(([name, value]) => same(value, others.get(name)));
}

// src/stream.ts
async function* serverSentEvents(body, heard) {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let unfinished = "";
  let data = [];
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    heard();
    const lines = (unfinished + decoder.decode(chunk.value, { stream: true })).split(/\r?\n/);
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data:")) data.push(line.slice("data:".length));
      if (line === "" && data.length > 0) {
        yield data.join("\n");
        data = [];
      }
    }
  }
}

// src/live.ts
var syncAfterNoticeMs = 5e3;
var syncEveryMs = 6e4;
var deadlineSpreadMs = 2e3;
var streamSilenceMs = 4e4;
var steadyStreamMs = 5e3;
var LobbyCopy = class {
  quests = [];
  connected = false;
  #owner;
  #filter;
  #life = new AbortController();
  #listeners = {
    change: /* @__PURE__ */ new Set(),
    notice: /* @__PURE__ */ new Set(),
    connected: /* @__PURE__ */ new Set(),
    error: /* @__PURE__ */ new Set()
  };
  /** The lobby of the last answer. Notices never touch it, since the cursor describes exactly this. */
  #base;
  /** The notices since the running sync began, which may be newer than its answer. */
  #recent;
  #running = Promise.resolve();
  #waiting;
  #due;
  #syncFailures = 0;
  constructor(owner, filter) {
    this.#owner = owner;
    this.#filter = filter;
  }
  /** Resolves once there are quests to show. */
  async start() {
    try {
      await this.#owner.connection.persist(() => this.sync());
    } catch (error) {
      this.close();
      throw error;
    }
    if (typeof document !== "undefined") {
      const wake = () => {
        if (!document.hidden) this.syncIn(0);
      };
      document.addEventListener("visibilitychange", wake, { signal: this.#life.signal });
    }
    void this.#follow();
  }
  get badges() {
    return badgesOf(this.quests);
  }
  on(name, listener) {
    this.#listeners[name].add(listener);
    return () => {
      this.#listeners[name].delete(listener);
    };
  }
  close() {
    this.#life.abort();
    this.#cancelDueSync();
    this.connected = false;
    this.#owner.closed();
  }
  /** A sync that is running may have begun too early, so callers share the one that follows it. */
  sync() {
    if (this.#waiting === void 0) {
      this.#waiting = this.#running.then(() => {
        this.#waiting = void 0;
        return this.#syncOnce();
      });
      this.#running = Promise.allSettled([this.#waiting]);
    }
    return this.#waiting;
  }
  /** Has a sync begin within this time. */
  syncIn(ms) {
    const atMs = performance.now() + ms;
    if (this.#closed() || this.#due !== void 0 && this.#due.atMs <= atMs) return;
    this.#cancelDueSync();
    const timer = setTimeout(() => {
      this.sync().catch((error) => {
        this.#emit("error", asQuestdError(error));
      });
    }, ms);
    this.#due = { atMs, timer };
  }
  /** Shows a notice, or the quest in a request's answer, until a sync brings the truth. */
  hear(notice) {
    const otherCatalog = notice.catalog !== void 0 && notice.catalog !== this.#base?.catalog;
    const filtered = this.#filter.class !== void 0 || this.#filter.area !== void 0;
    const incomplete = otherCatalog || notice.full === true || !filtered && hasUnknown(this.quests, notice);
    this.syncIn(incomplete ? 0 : syncAfterNoticeMs);
    this.#recent?.push(notice);
    this.#show(this.#layOver(this.quests, notice));
  }
  #layOver(quests, notice) {
    const fits = notice.catalog === void 0 || notice.catalog === this.#base?.catalog;
    return fits ? overlay(quests, notice) : quests;
  }
  async #syncOnce() {
    if (this.#closed()) return;
    this.#cancelDueSync();
    const recent = this.#recent = [];
    try {
      const answeredAtMs = await this.#updateBase();
      const base = this.#base?.quests ?? [];
      const untilDeadlineMs = Math.max(0, nextDeadline(base, answeredAtMs) - this.#owner.clock.now());
      this.#syncFailures = 0;
      this.syncIn(Math.min(syncEveryMs, untilDeadlineMs + Math.random() * deadlineSpreadMs));
      this.#show(recent.reduce((quests, notice) => this.#layOver(quests, notice), base));
    } catch (error) {
      if (this.#closed()) return;
      const failure = asQuestdError(error);
      this.syncIn(pauseAfter(++this.#syncFailures, failure));
      throw failure;
    } finally {
      this.#recent = void 0;
    }
  }
  /** Returns the server's time, as far as the answer tells it. */
  async #updateBase() {
    const { connection, clock, playerPath: playerPath2 } = this.#owner;
    const { headers, body } = await connection.tryOnce({
      method: "GET",
      path: `${playerPath2}/quests`,
      query: { ...this.#filter, lang: this.#owner.lang(), since: this.#base?.cursor },
      headers: { "If-None-Match": this.#base?.etag },
      signal: this.#life.signal
    });
    if (body === void 0) {
      const dateMs = Date.parse(headers.get("Date") ?? "") || clock.now();
      clock.correct(dateMs);
      return dateMs;
    }
    const answer = body;
    const quests = applyChanges(answer.full === true ? [] : this.#base?.quests ?? [], answer);
    this.#base = { quests, cursor: answer.cursor, etag: headers.get("ETag") ?? void 0, catalog: answer.catalog };
    const nowMs = Date.parse(answer.now);
    clock.set(nowMs);
    return nowMs;
  }
  async #follow() {
    for (let failures = 0; !this.#closed(); ) {
      const beganMs = performance.now();
      const failure = await this.#readStream().then(() => void 0, asQuestdError);
      const wasSteady = this.connected && performance.now() - beganMs > steadyStreamMs;
      failures = wasSteady ? 1 : failures + 1;
      this.#setConnected(false);
      if (failure !== void 0) this.#emit("error", failure);
      await sleep(pauseAfter(failures, failure), this.#life.signal);
    }
  }
  /** It reads with fetch, since EventSource is not in Node 20, sends no token in a header, and hides the status. */
  async #readStream() {
    const { connection, playerPath: playerPath2 } = this.#owner;
    const call = { method: "GET", path: `${playerPath2}/stream`, query: { view: "progress" } };
    const watchdog = new Watchdog(connection.timeoutMs, this.#life.signal);
    const heard = () => {
      watchdog.allow(streamSilenceMs);
      if (!this.connected) this.syncIn(0);
      this.#setConnected(true);
    };
    try {
      const { body } = await connection.open(call, watchdog);
      if (!body) throw new QuestdError("invalid_request", "this fetch cannot read a stream");
      for await (const data of serverSentEvents(body, heard)) {
        const notice = parse(data);
        this.hear(notice);
        this.#emit("notice", notice);
      }
    } finally {
      watchdog.stop();
    }
  }
  #show(fresh) {
    const before = byId(this.quests);
    const quests = fresh.map((quest) => {
      const old = before.get(quest.id);
      return old !== void 0 && same(old, quest) ? old : quest;
    });
    if (same(quests, this.quests)) return;
    const after = byId(quests);
    const changed = quests.filter((quest) => quest !== before.get(quest.id));
    const hidden = [...before.keys()].filter((id) => !after.has(id));
    this.quests = quests;
    this.#emit("change", { changed, hidden });
  }
  #setConnected(connected) {
    if (connected === this.connected) return;
    this.connected = connected;
    this.#emit("connected", connected);
  }
  #emit(name, event) {
    for (const listener of new Set(this.#listeners[name])) {
      try {
        if (!this.#closed()) listener(event);
      } catch (error) {
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
  #cancelDueSync() {
    clearTimeout(this.#due?.timer);
    this.#due = void 0;
  }
  #closed() {
    return this.#life.signal.aborted;
  }
};
function pauseAfter(failures, failure) {
  return failure?.retryable === false ? syncEveryMs : backoffMs(failures, failure);
}

// src/player.ts
var PlayerClient = class {
  player;
  #path;
  #connection;
  #clock = new ServerClock();
  #copies = /* @__PURE__ */ new Set();
  #lang;
  constructor(options) {
    this.player = options.player;
    this.#path = playerPath(options.player);
    this.#connection = new Connection(options);
    this.#lang = options.lang;
  }
  /** Live lobbies follow a change. */
  get lang() {
    return this.#lang;
  }
  set lang(lang) {
    this.#lang = lang;
    this.#syncCopies();
  }
  /** Loads the lobby, and keeps it up to date until it is closed. */
  async watch(filter = {}) {
    const owner = {
      connection: this.#connection,
      clock: this.#clock,
      playerPath: this.#path,
      lang: () => this.#lang,
      closed: () => this.#copies.delete(copy)
    };
    const copy = new LobbyCopy(owner, checked(filter));
    this.#copies.add(copy);
    await copy.start();
    return copy;
  }
  /** Loads the lobby once. */
  async lobby(filter = {}) {
    const lobby = await this.#get("/quests", { ...checked(filter), lang: this.#lang });
    this.#clock.set(Date.parse(lobby.now));
    return lobby;
  }
  /** The red dots, without loading the lobby. */
  async badges(filter = {}) {
    return this.#get("/badges", checked(filter));
  }
  async boxes() {
    const { boxes } = await this.#get("/boxes", {});
    return boxes;
  }
  /** The server's time in milliseconds, like `Date.now()`. It is the device's until a lobby has been loaded. */
  now() {
    return Math.floor(this.#clock.now());
  }
  /** For a countdown to a time such as `resets_at`, by the server's clock. It stops at 0. */
  msUntil(time) {
    return Math.max(0, Date.parse(time) - this.now());
  }
  /** Claims a task's reward. `option` names the choice, if the task has `options`. */
  claim(quest, task, option) {
    return this.#actOnTask("claim", quest, task, option);
  }
  accept(quest, task) {
    return this.#actOnTask("accept", quest, task);
  }
  abandon(quest, task) {
    return this.#actOnTask("abandon", quest, task);
  }
  reroll(quest, task) {
    return this.#actOnTask("reroll", quest, task);
  }
  /** Claims all that needs no choice, and what those claims make claimable. */
  async claimAll(filter = {}) {
    const { grants } = await this.#post({ path: "/claim-all", query: checked(filter) });
    this.#syncCopies();
    return grants;
  }
  async openBox(name) {
    const { grants } = await this.#post({ path: `/boxes/${segment("name", name)}/open` });
    return grants;
  }
  async #actOnTask(verb, quest, task, option) {
    const request = { option, period: quest.period, run: task.run };
    const path = `/quests/${quest.id}/tasks/${task.id}/${verb}`;
    const result = await this.#post({ path, query: { lang: this.#lang }, json: stringify(request) });
    for (const copy of this.#copies) copy.hear({ player: this.player, quests: [result.quest] });
    return result;
  }
  #get(path, query) {
    return this.#connection.request({ method: "GET", path: this.#path + path, query });
  }
  /** All tries share one key, so the request takes effect once, and a lost answer is given again. */
  async #post(call) {
    const headers = { "Idempotency-Key": randomId() };
    try {
      return await this.#connection.request({ ...call, method: "POST", path: this.#path + call.path, headers });
    } catch (error) {
      this.#syncCopies();
      throw error;
    }
  }
  #syncCopies() {
    for (const copy of this.#copies) copy.syncIn(0);
  }
};
function checked(filter) {
  for (const [name, value] of Object.entries(filter)) {
    if (String(value) === "") throw new QuestdError("invalid_request", `${name} is empty; leave it out to pick all`);
  }
  return { ...filter };
}

// src/queue.ts
var batchEvents = 5e3;
var eventCharacters = 1 << 20;
var batchCharacters = 4 << 20;
function sendEvents(events) {
  return { method: "POST", path: "/v1/events", json: `[${events.join(",")}]` };
}
var EventQueue = class {
  #connection;
  #limit;
  #waiting = [];
  #unsettled = /* @__PURE__ */ new Set();
  #resting = /* @__PURE__ */ new Set();
  /** Set while a request is in flight, and during the pause after one that failed as a whole. */
  #busy = false;
  constructor(connection, limit) {
    this.#connection = connection;
    this.#limit = limit;
  }
  async add(player2, json) {
    if (this.#unsettled.size >= this.#limit) throw new QuestdError("busy", `${this.#limit} events are queued already`);
    if (json.length > eventCharacters) throw new QuestdError("limit_exceeded", "the event is over 1 MiB");
    const deadlineMs = Date.now() + this.#connection.giveUpAfterMs;
    const outcome = new Promise((resolve, reject) => {
      this.#waiting.push({ player: player2, json, deadlineMs, failures: 0, resolve, reject });
    });
    this.#unsettled.add(outcome);
    void this.#drain();
    try {
      await outcome;
    } finally {
      this.#unsettled.delete(outcome);
    }
  }
  async flush() {
    await Promise.allSettled(this.#unsettled);
  }
  async #drain() {
    if (this.#busy) return;
    this.#busy = true;
    await sleep(0);
    for (let batch = this.#takeBatch(); batch.length > 0; batch = this.#takeBatch()) {
      try {
        const { body } = await this.#connection.tryOnce(sendEvents(batch.map((entry) => entry.json)));
        settle(batch, body);
      } catch (error) {
        await this.#recover(batch, asQuestdError(error));
      }
    }
    this.#busy = false;
  }
  #takeBatch() {
    const batch = [];
    const left = [];
    let characters = 0;
    for (const entry of this.#waiting) {
      const full = batch.length === batchEvents || characters > batchCharacters;
      if (full || this.#resting.has(entry.player)) {
        left.push(entry);
      } else {
        batch.push(entry);
        characters += entry.json.length;
      }
    }
    this.#waiting = left;
    return batch;
  }
  /** All of the batch goes again, since a refusal does not say which of the other players' events were rejected. */
  async #recover(batch, failure) {
    if (!failure.retryable) {
      for (const entry of batch) entry.reject(failure);
      return;
    }
    const troubled = new Set(failure.players);
    const partial = batch.some((entry) => troubled.has(entry.player));
    const hit = (entry) => !partial || troubled.has(entry.player);
    const failed = batch.filter((entry) => hit(entry));
    for (const entry of failed) entry.failures++;
    const pauseMs = backoffMs(Math.max(...failed.map((entry) => entry.failures)), failure);
    const queued = [...batch, ...this.#waiting];
    const nextTryMs = Date.now() + pauseMs;
    const expired = new Set(queued.filter((entry) => hit(entry) && entry.deadlineMs < nextTryMs));
    for (const entry of expired) entry.reject(failure);
    this.#waiting = queued.filter((entry) => !expired.has(entry));
    if (partial) void this.#rest(troubled, pauseMs);
    else if (this.#waiting.length > 0) await sleep(pauseMs);
  }
  async #rest(players, ms) {
    for (const player2 of players) this.#resting.add(player2);
    await sleep(ms);
    for (const player2 of players) this.#resting.delete(player2);
    await this.#drain();
  }
};
function settle(batch, tally) {
  const rejections = new Map(tally.rejected.map((rejection) => [rejection.index, rejection]));
  for (const [index, entry] of batch.entries()) {
    const rejection = rejections.get(index);
    if (rejection === void 0) entry.resolve();
    else entry.reject(new QuestdError(rejection.code, rejection.detail));
  }
}

// src/server.ts
var ServerClient = class {
  #connection;
  #queue;
  #idPrefix = randomId();
  #idsMade = 0;
  constructor(options) {
    this.#connection = new Connection(options);
    this.#queue = new EventQueue(this.#connection, options.maxQueued ?? 1e5);
  }
  /**
   * Sends events now, in one request. Those with no `id` get one, so each counts once however many tries it takes.
   * Bad events are listed in the answer's `rejected`. With `changes`, the answer says which tasks moved.
   */
  async send(events, options = {}) {
    const call = sendEvents(events.map((event) => this.#encode(event)));
    const query = { return: options.changes === true ? "changes" : void 0 };
    return this.#connection.request({ ...call, query });
  }
  /**
   * Sends an event in a batch with others, after those that were queued before it for its player.
   * Resolves once questd has stored it, or found that no quest needs it.
   */
  async enqueue(event) {
    await this.#queue.add(event.player, this.#encode(event));
  }
  /** Waits until each event that is queued now has been stored or has failed. Call it before the process exits. */
  flush() {
    return this.#queue.flush();
  }
  /** Makes a token with which a `PlayerClient` acts for this player alone. It lasts 15 minutes by default. */
  async playerToken(player2, options = {}) {
    return this.#write("POST", `${playerPath(player2)}/token`, { ttl_seconds: options.ttlSeconds });
  }
  /** Sets some fields of a player's profile; `null` removes one. Returns the whole profile. */
  async patchProfile(player2, fields) {
    return this.#write("PATCH", `${playerPath(player2)}/profile`, fields);
  }
  /** The grants that have not been acknowledged. Each keeps its `id` however often it is offered. */
  async pendingGrants(player2) {
    const path = `${playerPath(player2)}/grants`;
    const { grants } = await this.#connection.request({ method: "GET", path });
    return grants;
  }
  /** Says that grants have been paid, so that they are offered no more. */
  async acknowledge(player2, grantIds) {
    if (grantIds.length > 0) await this.#write("POST", `${playerPath(player2)}/grants/ack`, { ids: grantIds });
  }
  #write(method, path, body) {
    return this.#connection.request({ method, path, json: stringify(body) });
  }
  #encode(event) {
    const id = event.id ?? "";
    return stringify({ ...event, id: id === "" ? `${this.#idPrefix}-${this.#idsMade++}` : id });
  }
};

// demo/dom.ts
function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== void 0) element.setAttribute(name, value);
  }
  element.append(...children.filter((child) => child !== false && child !== void 0));
  return element;
}
function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("class", `icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  const use = document.createElementNS(namespace, "use");
  use.setAttribute("href", `#${name}`);
  svg.append(use);
  return svg;
}
function find(selector) {
  const element = document.querySelector(selector);
  if (element === null) throw new Error(`the page has no ${selector}`);
  return element;
}
function toast(kind, ...children) {
  const element = h("div", { class: `toast ${kind}` }, ...children);
  const toasts = find("#toasts");
  toasts.replaceChildren(...[...toasts.children].slice(-1), element);
  setTimeout(() => {
    element.remove();
  }, 3500);
}
function onPress(button, request) {
  button.addEventListener("click", () => {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    void request().catch(showFailure).finally(() => {
      button.ariaDisabled = null;
    });
  });
  return button;
}
function showFailure(error) {
  toast("failed", error instanceof Error ? error.message : String(error));
}

// demo/moves.ts
var maps = ["dunes", "ruins", "harbor"];
async function startPlaying(server, player2) {
  const profile = await server.patchProfile(player2, { platform: "pc", guild: "embers" });
  let level = Number(profile["level"] ?? 1);
  let battles = 0;
  async function send(...deeds) {
    const events = deeds.map((deed) => ({ player: player2, ...deed }));
    find("#sent").textContent = events.map((event) => spaced(event)).join("\n\n");
    await Promise.all(events.map((event) => server.enqueue(event)));
  }
  function battle(result) {
    return { attr: "battle", tags: { result, mode: "ranked", map: maps[battles++ % maps.length] } };
  }
  async function levelUp() {
    level++;
    await Promise.all([send({ attr: "level", value: level }), server.patchProfile(player2, { level })]);
  }
  find("#moves").replaceChildren(
    move("win", "sword", () => send(battle("win"), { attr: "gold", delta: 250 })),
    move("lose", "shield", () => send(battle("loss"))),
    move("spend", "gold", () => send({ attr: "gold", delta: -250 })),
    move("train", "bolt", () => send({ attr: "xp", delta: 60 })),
    move("levelUp", "up", levelUp),
    move("buyPremium", "crown", () => send({ attr: "premium" }, { attr: "pay", delta: 999 }))
  );
  await send({ attr: "signup", id: "signup" }, { attr: "login" }, { attr: "level", value: level });
}
function spaced(event) {
  return JSON.stringify(event, void 0, 1).replaceAll(/\n */g, " ");
}
function move(word, symbol, play) {
  const button = h("button", {}, icon(symbol), h("span", { "data-word": word }));
  button.addEventListener("click", () => {
    play().catch(showFailure);
  });
  return button;
}

// demo/words.ts
var en = {
  console: "Console",
  live: "live",
  connecting: "connecting…",
  play: "Play",
  playHint: "Each button sends events, as a game's server would.",
  bag: "Rewards",
  emptyBag: "No rewards yet.",
  sent: "Last sent",
  win: "Win a battle",
  lose: "Lose a battle",
  spend: "Spend gold",
  train: "Train for xp",
  levelUp: "Level up",
  buyPremium: "Buy premium",
  daily: "Dailies",
  pass: "Pass",
  story: "Story",
  more: "More",
  toClaim: "to claim",
  claim: "Claim",
  claimAll: "Claim all",
  accept: "Accept",
  reroll: "Swap",
  done: "Done",
  locked: "Locked",
  expired: "Expired",
  abandoned: "Given up",
  needs: "Needs:",
  not: "not",
  or: "or",
  tier: "Tier",
  forAll: "On finishing:",
  surprise: "A surprise",
  received: "You got",
  startsIn: "Starts in",
  opensIn: "Opens in",
  resetsIn: "Resets in",
  endsIn: "Ends in",
  days: "d"
};
var de = {
  console: "Konsole",
  live: "live",
  connecting: "verbinde…",
  play: "Spielen",
  playHint: "Jeder Knopf sendet Ereignisse, wie der Server eines Spiels.",
  bag: "Belohnungen",
  emptyBag: "Noch keine Belohnungen.",
  sent: "Zuletzt gesendet",
  win: "Gewinnen",
  lose: "Verlieren",
  spend: "Gold zahlen",
  train: "EP sammeln",
  levelUp: "Aufsteigen",
  buyPremium: "Premium",
  daily: "Täglich",
  pass: "Pass",
  story: "Story",
  more: "Mehr",
  toClaim: "abzuholen",
  claim: "Abholen",
  claimAll: "Alles abholen",
  accept: "Annehmen",
  reroll: "Tauschen",
  done: "Erledigt",
  locked: "Gesperrt",
  expired: "Abgelaufen",
  abandoned: "Aufgegeben",
  needs: "Benötigt:",
  not: "nicht",
  or: "oder",
  tier: "Stufe",
  forAll: "Zum Abschluss:",
  surprise: "Eine Überraschung",
  received: "Du erhältst",
  startsIn: "Beginnt in",
  opensIn: "Öffnet in",
  resetsIn: "Neu in",
  endsIn: "Endet in",
  days: "T"
};
var germanItems = new Map(
  Object.entries({
    gold: "Gold",
    gem: "Edelstein",
    potion: "Trank",
    chest: "Truhe",
    token: "Marke",
    sword: "Schwert",
    bow: "Bogen",
    hero: "Held",
    mount: "Reittier",
    crown: "Krone"
  })
);
var inGerman = () => document.documentElement.lang === "de";
function say(word) {
  return (inGerman() ? de : en)[word];
}
function itemName(item) {
  return (inGerman() ? germanItems.get(item) : void 0) ?? item;
}
function digits(amount) {
  return amount.toLocaleString(document.documentElement.lang);
}
function timeLeft(ms) {
  const seconds = Math.ceil(ms / 1e3);
  const days = Math.floor(seconds / 86400);
  const clock = new Date(seconds * 1e3).toISOString().slice(11, 19);
  return days > 0 ? `${days}${say("days")} ${clock}` : clock;
}
function translatePage() {
  for (const element of document.querySelectorAll("[data-word]")) {
    element.textContent = say(element.dataset["word"]);
  }
}

// demo/rewards.ts
var itemsWithIcons = /* @__PURE__ */ new Set(["gold", "gem", "potion", "chest", "sword", "crown"]);
function itemIcon(item = "") {
  return icon(itemsWithIcons.has(item) ? item : "star");
}
function rewardChip({ item, amount = 0 }, tag = "span") {
  const text = item === void 0 ? say("surprise") : `${digits(amount)} × ${itemName(item)}`;
  return h(tag, { class: "reward" }, itemIcon(item), text);
}
var Bag = class {
  /** By id, since a grant comes both in a claim's answer and in a notice. */
  #grants = /* @__PURE__ */ new Map();
  /** Adds grants, and tells the player of the new ones. */
  receive(grants) {
    const fresh = grants.filter((grant) => !this.#grants.has(grant.id));
    if (fresh.length === 0) return;
    toast("rewards", say("received"), ...totals(fresh).map((total) => rewardChip(total)));
    this.add(fresh);
  }
  add(grants) {
    for (const grant of grants) this.#grants.set(grant.id, grant);
    this.draw();
  }
  draw() {
    const chips = totals([...this.#grants.values()]).map((total) => rewardChip(total, "li"));
    find("#items").replaceChildren(...chips.length > 0 ? chips : [h("li", { class: "empty" }, say("emptyBag"))]);
  }
};
function totals(grants) {
  const sums = /* @__PURE__ */ new Map();
  for (const { item, amount } of grants) sums.set(item, (sums.get(item) ?? 0n) + BigInt(amount));
  return Array.from(sums, ([item, amount]) => ({ item, amount }));
}

// demo/card.ts
var tiersShown = 5;
function questCard(game, quest) {
  const rewards = (quest.rewards ?? []).map((reward) => rewardChip(reward));
  return h(
    "article",
    { id: `quest-${quest.id}` },
    h("div", { class: "heading" }, h("h2", {}, nameOf(quest)), questStatus(quest)),
    needs(game, quest, quest.locked_by),
    h("ul", {}, ...quest.tasks.map((task) => taskRow(game, quest, task))),
    rewards.length > 0 && h("p", { class: "rewards" }, h("span", { class: "note" }, say("forAll")), ...rewards)
  );
}
function questStatus(quest) {
  if (quest.state === "expired") return h("span", { class: "note" }, say("expired"));
  return countdown("startsIn", quest.starts_at) ?? countdown("resetsIn", quest.resets_at) ?? countdown("endsIn", quest.ends_at);
}
function countdown(word, time) {
  if (time === void 0) return void 0;
  return h("span", { class: "note" }, icon("clock"), say(word), " ", h("time", { datetime: time }));
}
function taskRow(game, quest, task) {
  const rewards = (task.rewards ?? []).map((reward) => rewardChip(reward));
  const goal = h(
    "div",
    { class: "goal" },
    h("h3", {}, nameOf(task)),
    progressBar(task),
    rewards.length > 0 && h("p", { class: "rewards" }, ...rewards),
    needs(game, quest, task.blocked_by),
    countdown("opensIn", task.opens_at) ?? countdown("endsIn", task.ends_at)
  );
  return h(
    "li",
    {
      id: `task-${quest.id}-${task.id}`,
      class: `task ${task.can_claim === true ? "ready" : task.state}`,
      tabindex: "-1"
    },
    goal,
    h("div", { class: "actions" }, ...actions(game, quest, task)),
    quest.class === "pass" && rewards.length > 0 && tiers(task)
  );
}
function progressBar({ progress, target }) {
  const fill = h("div", {});
  fill.style.width = `${Math.min(100, 100 * Number(progress) / Math.max(1, Number(target)))}%`;
  const count = h("span", { class: "count" }, `${digits(progress)} / ${digits(target)}`);
  return h("div", { class: "progress" }, h("div", { class: "bar" }, fill), count);
}
function actions({ client, bag }, quest, task) {
  function button(label, style, request) {
    return onPress(h("button", { class: style, "aria-label": `${label}: ${nameOf(task)}` }, label), async () => {
      const { grants } = await request();
      bag.receive(grants);
    });
  }
  switch (task.state) {
    case "available":
      return [button(say("accept"), "", () => client.accept(quest, task))];
    case "active":
      return (quest.rerolls_left ?? 0) > 0 ? [button(say("reroll"), "", () => client.reroll(quest, task))] : [];
    case "claimable":
      if (task.can_claim !== true) return [h("span", { class: "note" }, icon("lock"), say("locked"))];
      if (task.options === void 0) return [button(say("claim"), "claim", () => client.claim(quest, task))];
      return task.options.map(({ name }) => button(itemName(name), "claim", () => client.claim(quest, task, name)));
    case "done":
      return [h("span", { class: "note done" }, icon("check"), say("done"))];
    case "locked":
    case "abandoned":
    case "expired":
      break;
  }
  return [h("span", { class: "note" }, say(task.state))];
}
function tiers(task) {
  const first = Math.max(1, task.run - (task.state === "done" ? tiersShown - 1 : 2));
  const tiles = Array.from({ length: tiersShown }, (_, place) => {
    const tier = first + place;
    const paid = tier < task.run || task.state === "done";
    const symbol = paid ? icon("check") : itemIcon(task.rewards?.[0]?.item);
    return h("li", { "aria-current": tier === task.run ? "step" : void 0 }, symbol, `${say("tier")} ${tier}`);
  });
  return h("ol", { class: "tiers" }, ...tiles);
}
function needs({ lobby }, quest, unmet) {
  function describe2(part) {
    if (part.name !== void 0) return part.name;
    if (part.parts !== void 0) {
      const parts = part.parts.map((inner) => describe2(inner)).join(part.kind === "any" ? ` ${say("or")} ` : ", ");
      return part.kind === "not" ? `${say("not")} ${parts}` : parts;
    }
    const quests = lobby.quests.filter(({ id }) => part.quests?.includes(id) === true);
    const tasks = quest.tasks.filter(({ id }) => part.tasks?.includes(id) === true);
    const names = [...quests, ...tasks].map((named) => nameOf(named));
    if (names.length === 0) return `${part.attr ?? part.kind} ${digits(part.progress)} / ${digits(part.target)}`;
    return names.join(Number(part.target) - Number(part.progress) < names.length ? ` ${say("or")} ` : ", ");
  }
  if (unmet === void 0) return void 0;
  return h("p", { class: "note" }, icon("lock"), `${say("needs")} ${unmet.map((part) => describe2(part)).join(", ")}`);
}
function nameOf({ id, name }) {
  return name ?? `#${id}`;
}

// demo/screen.ts
var tabs = ["daily", "pass", "story", "more"];
function tabOf(questClass) {
  return tabs.find((tab) => tab === questClass) ?? "more";
}
var QuestScreen = class {
  #game;
  #open = "daily";
  /** A quest is the same object until it changes, so its card need not be drawn again. */
  #cards = /* @__PURE__ */ new WeakMap();
  constructor(game) {
    this.#game = game;
    find("#tabs").replaceChildren(...tabs.map((tab) => this.#tabButton(tab)));
    onPress(find("#claim-all"), async () => {
      const classes = new Set(this.#quests().flatMap((quest) => quest.class ?? []));
      game.bag.receive(await game.client.claimAll({ class: [...classes] }));
    });
    game.lobby.on("change", () => {
      this.#draw();
    });
    setInterval(() => {
      this.#tick();
    }, 250);
  }
  /** Draws everything anew, as another language needs. */
  redraw() {
    this.#cards = /* @__PURE__ */ new WeakMap();
    this.#draw();
  }
  #tabButton(tab) {
    const button = h("button", { id: `tab-${tab}`, role: "tab", "aria-controls": "panel" });
    button.addEventListener("click", () => {
      this.#show(tab);
    });
    button.addEventListener("keydown", (event) => {
      const place = tabs.indexOf(tab);
      const to = { ArrowLeft: place - 1, ArrowRight: (place + 1) % tabs.length, Home: 0, End: -1 }[event.key];
      if (to === void 0) return;
      event.preventDefault();
      this.#show(tabs.at(to) ?? tab);
    });
    return button;
  }
  #show(tab) {
    this.#open = tab;
    this.#draw();
    find(`#tab-${tab}`).focus();
  }
  #quests() {
    return this.#game.lobby.quests.filter((quest) => tabOf(quest.class) === this.#open);
  }
  #claimable(tab) {
    const counts = Object.entries(this.#game.lobby.badges.by_class);
    return counts.reduce((sum, [questClass, count]) => tabOf(questClass) === tab ? sum + count : sum, 0);
  }
  #draw() {
    for (const tab of tabs) this.#drawTab(tab);
    const panel = find("#panel");
    panel.setAttribute("aria-labelledby", `tab-${this.#open}`);
    keepingFocus(panel, () => {
      const cards = this.#quests().map((quest) => this.#card(quest));
      replaceChanged(find("#quests"), cards);
      find("#claim-all").hidden = this.#claimable(this.#open) < 2;
    });
    this.#tick();
  }
  #drawTab(tab) {
    const count = this.#claimable(tab);
    const button = find(`#tab-${tab}`);
    button.replaceChildren(say(tab), ...count > 0 ? [h("span", { class: "dot" }, String(count))] : []);
    button.ariaLabel = count > 0 ? `${say(tab)}, ${count} ${say("toClaim")}` : null;
    button.ariaSelected = String(tab === this.#open);
    button.tabIndex = tab === this.#open ? 0 : -1;
  }
  #card(quest) {
    const card = this.#cards.get(quest) ?? questCard(this.#game, quest);
    this.#cards.set(quest, card);
    return card;
  }
  #tick() {
    for (const time of document.querySelectorAll("time")) {
      const text = timeLeft(this.#game.client.msUntil(time.dateTime));
      if (time.textContent !== text) time.textContent = text;
    }
  }
};
function replaceChanged(parent, children) {
  const kept = new Set(children);
  for (const old of Array.from(parent.children)) {
    if (!kept.has(old)) old.remove();
  }
  for (const [place, child] of children.entries()) {
    const there = parent.children.item(place);
    if (there !== child) parent.insertBefore(child, there);
  }
}
function keepingFocus(panel, draw) {
  const focused = document.activeElement;
  const wasInside = focused !== null && panel.contains(focused);
  const taskId = focused?.closest(".task")?.id;
  draw();
  if (!wasInside || focused.isConnected && !focused.hasAttribute("hidden")) return;
  const task = taskId === void 0 ? null : panel.querySelector(`#${taskId}`);
  const button = [...task?.querySelectorAll("button") ?? []].find((one) => one.ariaLabel === focused.ariaLabel);
  (button ?? task ?? panel).focus({ preventScroll: true });
}

// demo/main.ts
var address = new URL(location.href);
var url = new URL("..", address);
var player = address.searchParams.get("player") ?? "you";
var languageButtons = document.querySelectorAll("#languages button");
function setLanguage(lang) {
  document.documentElement.lang = lang;
  for (const button of languageButtons) button.ariaPressed = String(button.lang === lang);
  translatePage();
}
function showConnection(connected) {
  find("#connection").textContent = say(connected ? "live" : "connecting");
  find("#connection").classList.toggle("live", connected);
}
async function start() {
  const server = new ServerClient({ url });
  const client = new PlayerClient({ url, player, lang: document.documentElement.lang });
  await startPlaying(server, player);
  const bag = new Bag();
  bag.add(await server.pendingGrants(player));
  const lobby = await client.watch();
  const screen = new QuestScreen({ client, lobby, bag });
  lobby.on("connected", showConnection);
  lobby.on("notice", (notice) => {
    bag.receive(notice.grants ?? []);
  });
  for (const button of languageButtons) {
    button.addEventListener("click", () => {
      address.searchParams.set("lang", button.lang);
      history.replaceState(null, "", address);
      client.lang = button.lang;
      setLanguage(button.lang);
      showConnection(lobby.connected);
      bag.draw();
      screen.redraw();
    });
  }
  translatePage();
  screen.redraw();
}
setLanguage((address.searchParams.get("lang") ?? navigator.language).startsWith("de") ? "de" : "en");
showConnection(false);
find("#player").textContent = player;
find("#console").setAttribute("href", `../#/player?${new URLSearchParams({ id: player }).toString()}`);
try {
  await start();
} catch (error) {
  find("main").replaceWith(h("p", { class: "broken", role: "alert" }, String(error)));
}
