// Makes the two generated files: the client's types, from an OpenAPI file on stdin, and the demo page's script.
// It fails if they differ from what is on disk, or with --write replaces them. generated_test.go runs it.

import { readFile, writeFile } from "node:fs/promises";
import { json } from "node:stream/consumers";

import { build } from "esbuild";
import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";

/** @import { OpenAPI3, SchemaObject } from "openapi-typescript" */

/** The schemas that the client names. Only these and their parts are generated, so no other route outdates them. */
const wanted = ["Badges", "Lobby", "Notice", "PlayerToken", "Problem", "PushedEvent", "Result", "Tally", "TaskRequest"];

/** The OpenAPI file calls every integer int64. These fields hold ids and counts, which stay far below 2^53. */
const plainNumbers = new Set(
  `id quest task catalog run done need rerolls_left weight claimable by_class by_area
  quests tasks hidden order stale requires requires_any key applied late ignored duplicate queued index status`.split(
    /\s+/,
  ),
);

/** @param {OpenAPI3} document */
function pickSchemas(document) {
  /** @type {Map<string, SchemaObject>} */
  const picked = new Map();
  const names = new Set(wanted);
  for (const name of names) {
    const schema = document.components?.schemas?.[name];
    if (schema?.type !== "object") throw new Error(`the OpenAPI file has no object ${name}`);
    delete schema.additionalProperties; // answers may gain fields, but a misspelt one must not compile
    if (name === "Problem") delete schema.properties?.["errors"]; // only a publish has them
    for (const [field, property] of Object.entries(schema.properties ?? {})) {
      if (plainNumbers.has(field)) dropFormats(property);
    }
    picked.set(name, schema);
    for (const [part] of JSON.stringify(schema).matchAll(/(?<="#\/components\/schemas\/)\w+/g)) names.add(part);
  }
  return Object.fromEntries([...picked].toSorted(([a], [b]) => a.localeCompare(b, "en")));
}

/** @param {unknown} schema a field's, which may be a list or a map of numbers */
function dropFormats(schema) {
  if (typeof schema !== "object" || schema === null) return;
  if ("format" in schema) delete schema.format;
  for (const part of Object.values(schema)) dropFormats(part);
}

/** @param {OpenAPI3} document */
async function types(document) {
  const part = { openapi: document.openapi, info: document.info, components: { schemas: pickSchemas(document) } };
  const nodes = await openapiTS(part, {
    defaultNonNullable: false,
    transform: (schema) => (schema.format === "int64" ? ts.factory.createTypeReferenceNode("Int64") : undefined),
  });
  return [
    "// Generated from /openapi.json by `npm run generate`. Do not edit.",
    'import type { Int64 } from "./json.js";',
    astToString(nodes),
  ].join("\n\n");
}

async function pageScript() {
  const { outputFiles } = await build({
    entryPoints: ["demo/main.ts"],
    bundle: true,
    format: "esm",
    target: "es2022",
    charset: "utf8",
    banner: { js: "// Generated from client/typescript/demo by `npm run generate`. Do not edit." },
    write: false,
  });
  return outputFiles.map((file) => file.text).join("");
}

/**
 * @param {string} path
 * @param {string} text
 */
async function keep(path, text) {
  if (process.argv.includes("--write")) {
    await writeFile(path, text);
    return;
  }
  const kept = await readFile(path, "utf8");
  if (kept.replaceAll("\r\n", "\n") !== text) {
    console.error(`${path} is out of date: run \`npm run generate\` in client/typescript`);
    process.exitCode = 1;
  }
}

await keep("src/schema.ts", await types(/** @type {OpenAPI3} */ (await json(process.stdin))));
await keep("../../internal/tools/demo/page/game.js", await pageScript());
