// Generated from /openapi.json by `npm run generate`. Do not edit.

import type { Int64 } from "./json.js";

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        Badges: {
            by_area: {
                [key: string]: number;
            };
            by_class: {
                [key: string]: number;
            };
            claimable: number;
        };
        Box: {
            /** Format: int64 */
            amount: Int64;
            /** Format: int64 */
            cap: Int64;
            item: string;
            name: string;
            /** Format: int64 */
            opens_from: Int64;
        };
        Chance: {
            rewards: components["schemas"]["Reward"][];
            weight: number;
        };
        Grant: {
            /** Format: int64 */
            amount: Int64;
            box?: string;
            id: string;
            item: string;
            meta?: unknown;
            period?: string;
            player: string;
            quest?: number;
            /** @enum {string} */
            reason: "accept" | "complete" | "claim" | "timeout" | "abandon" | "loop" | "finish" | "unclaimed" | "box";
            run?: number;
            task?: number;
            /** Format: date-time */
            time: string;
        };
        Lobby: {
            /** @description The catalog's version. */
            catalog: number;
            /** @description For since, to get only what changes from here on. */
            cursor: string;
            /** @description With since: the cursor was of no use, and quests is the whole lobby. */
            full?: boolean;
            /** @description With since: the ids that went. */
            hidden?: number[];
            /**
             * Format: date-time
             * @description The server's time.
             */
            now: string;
            /** @description With since: all ids in order, if a quest appeared, went or moved. */
            order?: number[];
            quests: components["schemas"]["Quest"][];
            stale?: number[];
        };
        Message: {
            id: string;
            period?: string;
            player: string;
            quest: number;
            run?: number;
            task?: number;
            template: string;
            /** Format: date-time */
            time: string;
        };
        Notice: {
            boxes?: components["schemas"]["Box"][];
            catalog?: number;
            /** @description quests is the whole lobby. */
            full?: boolean;
            grants?: components["schemas"]["Grant"][];
            hidden?: number[];
            messages?: components["schemas"]["Message"][];
            player: string;
            quests?: components["schemas"]["Quest"][];
        };
        Option: {
            name: string;
            rewards: components["schemas"]["Reward"][];
        };
        Part: {
            meta?: unknown;
            name?: string;
            parts?: components["schemas"]["Part"][];
            /** Format: int64 */
            progress: Int64;
            /** Format: int64 */
            target: Int64;
        };
        PartChange: {
            /** Format: int64 */
            after: Int64;
            /** Format: int64 */
            before: Int64;
            parts?: components["schemas"]["PartChange"][];
            /** Format: int64 */
            target: Int64;
        };
        PlayerChanges: {
            grants: components["schemas"]["Grant"][];
            player: string;
            tasks: components["schemas"]["TaskChange"][];
        };
        PlayerToken: {
            /** Format: date-time */
            expires_at: string;
            token: string;
        };
        Problem: {
            /** @enum {string} */
            code: "invalid_request" | "unauthorized" | "forbidden" | "not_found" | "wrong_state" | "condition_unmet" | "limit_exceeded" | "invalid_catalog" | "busy" | "unavailable";
            detail: string;
            /** @description Those whose events must be sent again. All others' were taken. */
            players?: string[];
            status: number;
            title: string;
            type: string;
        };
        PushedEvent: {
            /** @description Give attr or key. */
            attr?: string | null;
            /**
             * Format: int64
             * @description Absent or null means 1, or 0 beside a value.
             */
            delta?: Int64;
            /** @description Makes the event count once, however often it is sent. */
            id?: string | null;
            /** @description DtID, AtID, OriID. */
            key?: number[] | null;
            player: string;
            /** @description Each is text, a number or a boolean. */
            tags?: {
                [key: string]: unknown;
            } | null;
            /**
             * Format: date-time
             * @description Absent or null means now. One before 2000 is refused.
             */
            time?: string | null;
            /**
             * Format: int64
             * @description The new value. Absent or null means none; 0 sets it to 0.
             */
            value?: Int64;
        };
        Quest: {
            area?: string;
            /** Format: date-time */
            claim_until?: string;
            class?: string;
            data?: {
                [key: string]: unknown;
            };
            description?: string;
            done: number;
            /** Format: date-time */
            ends_at?: string;
            id: number;
            locked_by?: components["schemas"]["Unmet"][];
            meta?: unknown;
            /** @description Absent only in the progress view. */
            model?: string;
            name?: string;
            need: number;
            period?: string;
            requires?: number[];
            requires_any?: number[];
            rerolls_left?: number;
            /** Format: date-time */
            resets_at?: string;
            rewards?: components["schemas"]["Reward"][];
            stale?: boolean;
            /** Format: date-time */
            starts_at?: string;
            /** @enum {string} */
            state: "locked" | "active" | "done" | "expired";
            tasks: components["schemas"]["Task"][];
        };
        Rejection: {
            /** @enum {string} */
            code: "invalid_request" | "limit_exceeded" | "too_old";
            detail: string;
            /** @description The event's place in the request, from 0. */
            index: number;
        };
        Result: {
            grants: components["schemas"]["Grant"][];
            quest: components["schemas"]["Quest"];
        };
        Reward: {
            /** Format: int64 */
            amount?: Int64;
            box?: string;
            item?: string;
            meta?: unknown;
            random?: components["schemas"]["Chance"][];
        };
        Tally: {
            applied: number;
            /** @description Only with return=changes. */
            changes?: components["schemas"]["PlayerChanges"][];
            duplicate: number;
            ignored: number;
            /** @description Those of applied that some quest would have counted but for their lateness. */
            late: number;
            /** @description Only with ack=received. */
            queued?: number;
            rejected: components["schemas"]["Rejection"][];
            /** @description Up to 20 attributes or keys of ignored events that the catalog lacks. */
            undeclared?: string[];
        };
        Task: {
            blocked_by?: components["schemas"]["Unmet"][];
            /** @description There, true or false, exactly if the task is claimable. */
            can_claim?: boolean;
            description?: string;
            /** Format: date-time */
            ends_at?: string;
            id: number;
            meta?: unknown;
            /** Format: int64 */
            my_progress?: Int64;
            name?: string;
            /** Format: date-time */
            opens_at?: string;
            options?: components["schemas"]["Option"][];
            parts?: components["schemas"]["Part"][];
            /** Format: int64 */
            progress: Int64;
            /** @description Absent only in the progress view. */
            rewards?: components["schemas"]["Reward"][];
            run: number;
            /** @enum {string} */
            state: "locked" | "available" | "active" | "claimable" | "done" | "abandoned" | "expired";
            /** Format: int64 */
            target: Int64;
        };
        TaskChange: {
            /** Format: int64 */
            after: Int64;
            /** Format: int64 */
            before: Int64;
            parts?: components["schemas"]["PartChange"][];
            quest: number;
            run: number;
            /** @enum {string} */
            state: "locked" | "available" | "active" | "claimable" | "done" | "abandoned" | "expired";
            /** Format: int64 */
            target: Int64;
            task: number;
            /** @enum {string} */
            was: "locked" | "available" | "active" | "claimable" | "done" | "abandoned" | "expired";
        };
        TaskRequest: {
            /** @description The choice, for a claim that has options. */
            option?: string | null;
            /** @description As the player saw it. If it has passed: wrong_state. */
            period?: string | null;
            /** @description As the player saw it. If it has passed: wrong_state. */
            run?: number | null;
        };
        Unmet: {
            attr?: string;
            /** @description The condition's word in the catalog, such as value, done or not. */
            kind: string;
            meta?: unknown;
            name?: string;
            parts?: components["schemas"]["Unmet"][];
            /** Format: int64 */
            progress: Int64;
            quests?: number[];
            /** Format: int64 */
            target: Int64;
            tasks?: number[];
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
