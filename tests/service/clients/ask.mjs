// Reads lines of a URL, a space and any body, and prints each answer.
import { readFileSync } from "node:fs";

for (const line of readFileSync(0, "utf8").split("\n")) {
  const [, url, body] = line.match(/(\S+) (.*)/);
  const post = { method: "POST", headers: { "content-type": "application/json" }, body };
  console.log(await (await fetch(url, body ? post : {})).text());
}
