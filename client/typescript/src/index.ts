export type { ConnectionOptions } from "./connection.js";
export { type ErrorCode, QuestdError } from "./error.js";
export { type Int64, parse as parseJson, stringify as stringifyJson } from "./json.js";
export type { LiveLobby, LobbyChange, LobbyEvents } from "./live.js";
export { PlayerClient, type PlayerOptions, type SeenQuest, type SeenTask } from "./player.js";
export { ServerClient, type ServerOptions } from "./server.js";
export type * from "./types.js";
export { type Delivery, verifyWebhook, type WebhookHeaders } from "./webhook.js";
