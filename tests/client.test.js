// The client's behaviour on a real socket, through both of its transports: the CLI's and the Actions'.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { send } from "../actions/transport.cjs";
import { noOpenssl, selfSigned } from "./support/certificate.js";
import { world } from "./support/world.ts";
import { peoplesPull } from "./workflows/scenes.js";

const LOOPBACK = "127.0.0.1";
const actionsNode = spawnSync(process.env.SWARM_NODE ?? process.execPath, ["--version"], { encoding: "utf8" }).stdout;

/** Both triage one pull request, which takes REST and GraphQL reads and one write. */
const FRONT_ENDS = {
  CLI: {
    trustVariable: "SSL_CERT_FILE",
    triage: (w, pr, env) => w.swarm(["triage", "--pr", pr], { env }),
  },
  Action: {
    trustVariable: "NODE_EXTRA_CA_CERTS",
    noProxies: parseInt(actionsNode.slice(1)) < 24 && "proxies need the Actions' own Node 24: npm test -- node24",
    triage: (w, pr, env) => w.action("triage", { inputs: { pr }, env }),
  },
};

async function listen(t, server) {
  t.after(() => server.close().closeAllConnections());
  await once(server.listen(0, LOOPBACK), "listening");
  return `${server instanceof https.Server ? "https" : "http"}://${LOOPBACK}:${server.address().port}`;
}

/** A server that relays to the simulator, always with gzip, unless `answer` returns a response of its own. */
async function gateway(t, w, { tls, answer } = {}) {
  const seen = [];
  const relay = async (request, response) => {
    const { method, url, headers } = request;
    seen.push({ method, url, headers });
    const body = Buffer.concat(await request.toArray());
    if (answer?.(request, response)) return;
    const upstream = await fetch(w.url + url.replace(/^http:\/\/[^/]+/, ""), {
      method,
      headers: { authorization: headers.authorization ?? "" },
      body: body.length > 0 ? body : undefined,
    });
    response.writeHead(upstream.status, { date: upstream.headers.get("date"), "content-encoding": "gzip" });
    response.end(gzipSync(await upstream.text()));
  };
  const server = tls ? https.createServer(tls, relay) : http.createServer(relay);
  const url = await listen(t, server);
  return { server, url, seen, env: { GITHUB_API_URL: url, GITHUB_GRAPHQL_URL: undefined } };
}

for (const [name, { triage, trustVariable, noProxies }] of Object.entries(FRONT_ENDS)) {
  async function scene(t) {
    const w = await world(t);
    const pr = peoplesPull(w);
    const succeeds = async (env) => {
      const { code, stdout, stderr } = await triage(w, pr, env);
      assert.equal(code, 0, stdout + stderr);
      assert.equal(w.statusOf(pr, "swarm/review").state, "success");
    };
    const fails = async (env, message) => {
      const { code, stdout, stderr } = await triage(w, pr, env);
      assert.equal(code, 1, stdout + stderr);
      assert.match(stdout + stderr, message);
      assert.doesNotMatch(stdout + stderr, new RegExp(`hunter2|${w.token("agent")}|${w.token("actions")}`));
    };
    return { w, succeeds, fails };
  }

  describe(`the client in the ${name}`, () => {
    test("speaks gzip to an Enterprise Server's paths, and keeps its connections", async (t) => {
      const { w, succeeds } = await scene(t);
      const { server, url, seen, env } = await gateway(t, w);
      let connections = 0;
      server.on("connection", () => connections++);
      await succeeds({ ...env, GITHUB_API_URL: `${url}/api/v3/` });
      const prefixes = new Set(seen.map((request) => request.url.replace(/repos\/.*/, "")));
      assert.deepEqual(prefixes, new Set(["/api/graphql", "/api/v3/"]));
      assert.ok(
        seen.every(({ headers }) => /gzip/.test(headers["accept-encoding"]) && /^swarm/.test(headers["user-agent"])),
      );
      assert.ok(connections < seen.length);
    });

    test("rides out a 502, a dropped connection and both kinds of throttling", async (t) => {
      const { w, succeeds } = await scene(t);
      const limited = { errors: [{ type: "RATE_LIMIT", message: "API rate limit exceeded" }] };
      const faults = [
        w.fault({ kind: "graphql" }, { status: 502 }),
        w.fault({ kind: "graphql" }, { status: 200, body: limited, headers: { "retry-after": "0" } }),
        w.fault({ method: "GET" }, { reset: true }),
        w.fault({ write: true }, { status: 429, body: {}, headers: { "retry-after": "1" } }),
      ];
      await succeeds();
      assert.ok(faults.every(({ hits }) => hits === 1));
    });

    test("does not wait out a long rate limit, and says when it ends", async (t) => {
      const { w, fails } = await scene(t);
      w.fault({ kind: "graphql" }, { status: 403, body: {}, headers: { "retry-after": "1800" } });
      await fails({}, /rate limit[^]*again after \d{4}-/);
    });

    test("does not take a body that was cut short for an answer", async (t) => {
      const { w, fails } = await scene(t);
      const answer = (request, response) =>
        response.writeHead(200, { "content-length": 100 }).write("[]", () => response.destroy()) || true;
      await fails((await gateway(t, w, { answer })).env, /got no answer/);
    });

    test("follows a renamed repository's redirects, for reads and writes", async (t) => {
      const { w, succeeds } = await scene(t);
      const answer = ({ method, url }, response) =>
        url.startsWith("/repos/") &&
        response.writeHead(method === "GET" ? 301 : 307, { location: `/api/v3${url}` }).end();
      await succeeds((await gateway(t, w, { answer })).env);
    });

    test("sends no token to another origin", async (t) => {
      const { w, succeeds } = await scene(t);
      const other = await gateway(t, w, { answer: (request, response) => response.end("[]") });
      const answer = ({ url }, response) =>
        url.includes("matching-refs") && response.writeHead(302, { location: other.url + url }).end();
      await succeeds((await gateway(t, w, { answer })).env);
      assert.deepEqual(new Set(other.seen.map(({ headers }) => headers.authorization)), new Set([undefined]));
    });

    test("trusts a private certificate only when told to", { skip: noOpenssl }, async (t) => {
      const { w, succeeds, fails } = await scene(t);
      const tls = await selfSigned(w);
      const { env, seen } = await gateway(t, w, { tls });
      await fails(env, new RegExp(`certificate[^]*${trustVariable}`));
      assert.deepEqual(seen, []);
      await succeeds({ ...env, [trustVariable]: tls.file });
    });

    test("uses a proxy, with or without its scheme, unless NO_PROXY says not to", { skip: noProxies }, async (t) => {
      const { w, succeeds } = await scene(t);
      const { url, seen } = await gateway(t, w);
      await succeeds({ HTTP_PROXY: url, NO_PROXY: LOOPBACK });
      assert.deepEqual(seen, []);
      const proxied = await w.count(() => succeeds({ http_proxy: url.replace("http://", "") }));
      assert.equal(seen.length, proxied.requests);
    });

    test("tunnels TLS through a proxy, and keeps its password quiet", { skip: noOpenssl || noProxies }, async (t) => {
      const { w, succeeds, fails } = await scene(t);
      const tls = await selfSigned(w);
      const target = await gateway(t, w, { tls });
      const proxy = http.createServer().on("connect", ({ headers }, socket) => {
        socket.on("error", () => {});
        if (headers["proxy-authorization"] !== `Basic ${btoa("me:right")}`)
          return socket.end("HTTP/1.1 407 No\r\n\r\n");
        socket.write("HTTP/1.1 200 OK\r\n\r\n");
        socket.pipe(connect(target.server.address().port, LOOPBACK).on("error", () => {})).pipe(socket);
      });
      const url = await listen(t, proxy);
      const env = (password) => ({
        ...target.env,
        [trustVariable]: tls.file,
        HTTPS_PROXY: url.replace("//", `//me:${password}@`),
      });
      await fails(env("hunter2"), /proxy/i);
      await succeeds(env("right"));
    });
  });
}

test("the Actions' transport bounds an exchange's time and size, and says whether the server could have acted", async (t) => {
  const big = Buffer.alloc(2000);
  const server = http.createServer(({ url }, response) => {
    response.setHeader("connection", "close");
    if (url === "/stalls") response.write("[");
    if (url === "/big") response.end(big);
    if (url === "/inflates") response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(big));
  });
  const base = await listen(t, server);
  const get = (path, timeoutMs = 30_000) =>
    send({ method: "GET", url: base + path, headers: [], timeoutMs, maxBytes: 1000 });
  await assert.rejects(get("/stalls", 100), { fault: "Interrupted", message: /timed out/ });
  await assert.rejects(get("/big"), { fault: "TooLarge" });
  await assert.rejects(get("/inflates"), { fault: "TooLarge" });
  await once(server.close(), "close");
  await assert.rejects(get("/"), { fault: "Unreachable" });
});
