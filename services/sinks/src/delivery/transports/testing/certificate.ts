/** Makes TLS certificates for mock receivers. */

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A new self-signed certificate, which is its own authority: give `cert` to a sink as its `ca`. */
export function newCertificate(names = "IP:127.0.0.1") {
  const folder = mkdtempSync(join(tmpdir(), "headgate-certificate-"));
  try {
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=receiver";
    const rest = ["-addext", `subjectAltName=${names}`, "-keyout", "key", "-out", "cert"];
    execFileSync("openssl", [...request.split(" "), ...rest], { cwd: folder, stdio: "pipe" });
    return { key: readFileSync(join(folder, "key"), "utf8"), cert: readFileSync(join(folder, "cert"), "utf8") };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
