/** Makes certificates for the tests of TLS. */

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { outputOf } from "../run.ts";

export type Certificate = { readonly cert: string; readonly key: string };

const NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];

/** A certificate authority, made with openssl in `folder`. Certificates and keys are given as their files' paths. */
export async function newAuthority(folder: string, name: string) {
  const filesOf = (subject: string): Certificate => ({
    cert: join(folder, `${name}-${subject}.crt`),
    key: join(folder, `${name}-${subject}.key`),
  });
  const ca = filesOf("ca");
  await outputOf("openssl", ["req", "-x509", ...NEW_KEY, "-subj", `/CN=${name}`, "-keyout", ca.key, "-out", ca.cert]);
  return {
    cert: ca.cert,
    /** Issues a certificate that is valid for the address 127.0.0.1, and for no host name. */
    async issue(subject: string): Promise<Certificate> {
      const { cert, key } = filesOf(subject);
      const [request, extensions] = [`${cert}.csr`, `${cert}.ext`];
      await writeFile(extensions, "subjectAltName=IP:127.0.0.1\n");
      await outputOf("openssl", ["req", ...NEW_KEY, "-subj", `/CN=${subject}`, "-keyout", key, "-out", request]);
      const signer = ["-CA", ca.cert, "-CAkey", ca.key, "-CAcreateserial"];
      await outputOf("openssl", ["x509", "-req", "-in", request, ...signer, "-extfile", extensions, "-out", cert]);
      return { cert, key };
    },
  };
}
