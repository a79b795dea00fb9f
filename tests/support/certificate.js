/** A certificate for the loopback address that nobody trusts yet. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { skipUnless } from "../../scripts/tools.js";

export const noOpenssl = skipUnless(spawnSync("openssl", ["version"]).status === 0, "openssl is not installed");

export async function selfSigned(w) {
  const [keyFile, file] = ["key.pem", "certificate.pem"].map((name) => join(w.home, name));
  const key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
  const uses = ["basicConstraints=CA:FALSE", "extendedKeyUsage=serverAuth", "subjectAltName=IP:127.0.0.1"];
  const request = `req -x509 -days 2 -subj /CN=test ${key} -addext ${uses.join(" -addext ")}`;
  const made = await w.run("openssl", [...request.split(" "), "-keyout", keyFile, "-out", file]);
  assert.equal(made.code, 0, made.stderr);
  return { file, key: readFileSync(keyFile), cert: readFileSync(file) };
}
