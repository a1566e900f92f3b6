// The requests behind an answer, as commands that run. A key is read from the environment.

export const KEY = "NEARWORD_API_KEY";

const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function asCurl(requests, needsKey) {
  const command = ({ url, body }) =>
    [
      `curl -sS ${shellQuoted(url)}`,
      needsKey && `-H "Authorization: Bearer \${${KEY}:?set it to your API key}"`,
      body && "-H 'Content-Type: application/json'",
      body && `--data-raw ${shellQuoted(body)}`,
    ]
      .filter(Boolean)
      .join(" \\\n  ");
  return `${requests.map(command).join("\n")}\n`;
}

export function asPython(requests, needsKey) {
  function call({ url, body }) {
    const { origin, pathname, searchParams } = new URL(url);
    const parts = [
      literal(origin + pathname),
      searchParams.size > 0 && `params=${literal(Object.fromEntries(searchParams))}`,
      body && `json=${literal(JSON.parse(body))}`,
      needsKey && `headers={"Authorization": "Bearer " + os.environ["${KEY}"]}`,
    ];
    const lines = parts.filter(Boolean).map((part) => `    ${part},\n`);
    return `answer = requests.${body ? "post" : "get"}(\n${lines.join("")}).json()\nprint(answer)\n`;
  }
  const imports = `${needsKey ? "import os\n\n" : ""}import requests\n`;
  const reminder = needsKey ? [`# Set the environment variable ${KEY} to your API key first.`] : [];
  return [imports, ...reminder, ...requests.map(call)].join("\n");
}

function literal(value) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, item]) => `${literal(key)}: ${literal(item)}`);
  return `{${entries.join(", ")}}`;
}
