// The names of the generated types, and the few types that only this client has.

import type { Int64 } from "./json.js";
import type { components } from "./schema.js";

type Schemas = components["schemas"];

export type Badges = Schemas["Badges"];
export type Box = Schemas["Box"];
export type Grant = Schemas["Grant"];
export type Lobby = Schemas["Lobby"];
export type Message = Schemas["Message"];
export type Notice = Schemas["Notice"];
export type Part = Schemas["Part"];
export type PlayerChanges = Schemas["PlayerChanges"];
export type PlayerToken = Schemas["PlayerToken"];
export type Quest = Schemas["Quest"];
export type Result = Schemas["Result"];
export type Reward = Schemas["Reward"];
export type Tally = Schemas["Tally"];
export type Task = Schemas["Task"];
export type Unmet = Schemas["Unmet"];

/** An optional field of a request is unset by undefined, which is not sent, and never by null. */
type Loose<T> = { [Field in keyof T]: undefined extends T[Field] ? NonNullable<T[Field]> | undefined : T[Field] };

export type TaskRequest = Loose<Schemas["TaskRequest"]>;

/** The value of an event's tag, or of a profile's field. */
export type Tag = string | boolean | Int64;

/** Something that a player did. It needs `player`, and `attr` or `key`. */
export type GameEvent = Loose<
  Omit<Schemas["PushedEvent"], "time" | "tags"> & { time?: Date | string; tags?: Record<string, Tag | undefined> }
>;

/** Picks the quests that have one of these classes, and one of these areas. */
export type Filter = Partial<Record<"class" | "area", string | readonly string[] | undefined>>;
