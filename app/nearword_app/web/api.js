// Requests to nearword's public API, which is all that the explorer knows of the server.

import { askForKey, storedKey } from "./shell/key.js";

/** The API's error object, or one of the same shape made here. */
export class ApiError extends Error {
  constructor({ message, ...details }) {
    super(message);
    Object.assign(this, details);
  }
}

export function request(path, { query = {}, body } = {}) {
  const url = new URL(path, document.baseURI);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
  return { url: url.href, body: body && JSON.stringify(body) };
}

/** The parsed JSON, or a blob where the answer is a file. */
export async function send({ url, body }, signal) {
  const key = storedKey();
  const headers = {
    ...(body && { "Content-Type": "application/json" }),
    ...(key && { Authorization: `Bearer ${key}` }),
  };
  const method = body ? "POST" : "GET";
  const response = await fetch(url, { method, headers, body, signal }).catch(() => {
    signal?.throwIfAborted();
    throw new ApiError({ code: "unreachable", message: "Check that `nearword serve` is running." });
  });
  const isJson = response.headers.get("Content-Type")?.includes("json");
  if (response.ok) return isJson ? response.json() : response.blob();
  if (response.status === 401 && (key !== storedKey() || (await askForKey()))) {
    return send({ url, body }, signal);
  }
  const error = isJson && (await response.json()).error;
  throw new ApiError(
    error?.code ? error : { code: "unreachable", message: `The status was ${response.status}.` },
  );
}

/** `get` and `post` for one model. With a null model, for the server as a whole. */
export function client(model, ask = send) {
  const named = model == null ? {} : { model };
  return {
    get: (path, query) => ask(request(path, { query: { ...query, ...named } })),
    post: (path, body) => ask(request(path, { body: { ...body, ...named } })),
    of: (other) => client(other, ask),
  };
}
