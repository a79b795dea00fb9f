// One HTTP exchange for the client in crates/github. Loading `fetch` would double the run time of an Action.

/**
 * @typedef {object} Request
 * @property {string} method
 * @property {string} url
 * @property {[string, string][]} headers
 * @property {string} [body]
 * @property {number} timeoutMs
 * @property {number} maxBytes
 *
 * @typedef {{ status: number, headers: [string, string][], body: Uint8Array }} Response
 * @typedef {"Unreachable" | "Certificate" | "Interrupted" | "TooLarge" | "Setup"} Fault
 */

/** zlib's code for passing `maxOutputLength`; we use it for a plain body too. */
const TOO_LARGE = "ERR_BUFFER_TOO_LARGE";

/** @type {Map<unknown, import("node:http").Agent>} One pool of connections for each protocol. */
const agents = new Map();

/** The proxy variables. Node would ignore a proxy that has no scheme, where curl and git take it to be http. */
function proxyEnv() {
  /** @param {string} name */
  const variable = (name) => (process.env[name] || process.env[name.toUpperCase()])?.trim();
  const [http_proxy, https_proxy] = [variable("http_proxy"), variable("https_proxy")].map((proxy) =>
    proxy && !proxy.includes("://") ? `http://${proxy}` : proxy,
  );
  return http_proxy || https_proxy ? { http_proxy, https_proxy, no_proxy: variable("no_proxy") } : undefined;
}

/** @param {Request} request */
function open({ method, url, headers, body }) {
  const protocol = url.startsWith("http:") ? require("node:http") : require("node:https");
  if (!agents.has(protocol)) agents.set(protocol, new protocol.Agent({ keepAlive: true, proxyEnv: proxyEnv() }));
  const outgoing = protocol.request(url, { method, agent: agents.get(protocol) });
  for (const [name, value] of headers) outgoing.setHeader(name, value);
  outgoing.setHeader("accept-encoding", "gzip");
  // Node adds no length to a DELETE, whose body the server would then read as the next request.
  if (body !== undefined) outgoing.setHeader("content-length", Buffer.byteLength(body));
  return outgoing.end(body);
}

/**
 * @param {import("node:http").ClientRequest} outgoing
 * @param {Request} request
 * @returns {Promise<{ incoming: import("node:http").IncomingMessage, bytes: Buffer }>}
 */
function receive(outgoing, { timeoutMs, maxBytes }) {
  return new Promise((resolve, reject) => {
    /** @param {Error} error */
    const fail = (error) => {
      clearTimeout(timer);
      reject(error);
      outgoing.destroy();
    };
    const timer = setTimeout(() => fail(new Error(`timed out after ${timeoutMs / 1000} s`)), timeoutMs);
    outgoing.on("error", fail).on("response", (incoming) => {
      /** @type {Buffer[]} */
      const chunks = [];
      let size = 0;
      incoming.on("error", fail).on("data", (chunk) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > maxBytes) fail(Object.assign(new Error(), { code: TOO_LARGE }));
      });
      incoming.on("end", () => {
        clearTimeout(timer);
        resolve({ incoming, bytes: Buffer.concat(chunks) });
      });
    });
  });
}

/**
 * @param {NodeJS.ErrnoException} error
 * @param {Request} request
 * @returns {{ fault: Fault, message: string }}
 */
function classify(error, request) {
  // With several addresses for one host, each has its own error.
  if (error instanceof AggregateError) return classify(error.errors[0], request);
  const { code = "", syscall, message } = error;
  if (code === TOO_LARGE)
    return { fault: "TooLarge", message: `the body is larger than ${request.maxBytes >> 20} MiB` };
  // Node's messages about a proxy repeat its URL, which may hold a password.
  if (code === "ERR_PROXY_INVALID_CONFIG") return { fault: "Setup", message: "HTTPS_PROXY or HTTP_PROXY is not a URL" };
  if (code === "ERR_PROXY_TUNNEL") return { fault: "Unreachable", message: message.replace(/\/\/\S*@/, "//") };
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) return { fault: "Certificate", message };
  return { fault: syscall === "connect" || syscall === "getaddrinfo" ? "Unreachable" : "Interrupted", message };
}

/**
 * Resolves to the response, or rejects with a fault and a message.
 * @param {Request} request
 * @returns {Promise<Response>}
 */
async function send(request) {
  try {
    const { incoming, bytes } = await receive(open(request), request);
    const gzipped = incoming.headers["content-encoding"] === "gzip" && bytes.length > 0;
    return {
      status: incoming.statusCode ?? 0,
      headers: Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]),
      body: gzipped ? require("node:zlib").gunzipSync(bytes, { maxOutputLength: request.maxBytes }) : bytes,
    };
  } catch (error) {
    throw classify(/** @type {NodeJS.ErrnoException} */ (error), request);
  }
}

module.exports = { send };
