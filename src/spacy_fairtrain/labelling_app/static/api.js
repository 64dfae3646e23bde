// Requests to the server.

const PATIENCE_MS = 15000;

export class Failure extends Error {
  /** The status is 0 when no reply of our server came. */
  constructor(status, body = {}) {
    super(body.error ?? "");
    this.status = status;
    this.passage = body.passage;
  }

  get mayPass() {
    return this.status !== 400 && this.status !== 409;
  }
}

async function request(url, options) {
  let response, body;
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    response = await fetch(url, { ...options, signal, cache: "no-store" });
    body = await response.json();
  } catch {
    throw new Failure(0);
  }
  if (!response.ok) throw new Failure(response.status, body);
  return body;
}

export const get = (path, query) =>
  request(`api/${path}${query ? `?${new URLSearchParams(query)}` : ""}`);

export const post = (path, body) =>
  request(`api/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
