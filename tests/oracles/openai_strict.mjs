// Reads a JSON array of schemas, and writes an array of what the SDK's strict transform has against each, or null.
// The argument is the folder of the `openai` package.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";

const { toStrictJsonSchema } = await import(pathToFileURL(join(process.argv[2], "lib", "transform.mjs")));

function objection(schema) {
  try {
    return isDeepStrictEqual(toStrictJsonSchema(structuredClone(schema)), schema) ? null : "it was changed";
  } catch (error) {
    return error.message;
  }
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(objection)));
