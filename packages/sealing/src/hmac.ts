import { createHmac, hash } from "node:crypto";

const BLOCK_BYTES = 64;
const DIGEST_BYTES = 32;
const SHORT_BYTES_MAX = 4096;
const UTF8_BYTES_A_CHAR_MAX = 3;

/** Of the two parts, one after the other, in base64url. */
export type Mac = (first: string, second: string | Buffer) => string;

/** HMAC-SHA-256 (RFC 2104). For a short text, `createHmac` spends more on its own set-up than two plain hashes take. */
export function hmacWith(key: Buffer): Mac {
  const block = key.length > BLOCK_BYTES ? hash("sha256", key, "buffer") : key;
  const padded = (mask: number, room: number): Buffer => {
    const bytes = Buffer.alloc(BLOCK_BYTES + room);
    for (let index = 0; index < BLOCK_BYTES; index++) bytes[index] = (block[index] ?? 0) ^ mask;
    return bytes;
  };
  const [inner, outer] = [padded(0x36, SHORT_BYTES_MAX), padded(0x5c, DIGEST_BYTES)];
  return (first, second) => {
    if (UTF8_BYTES_A_CHAR_MAX * (first.length + second.length) > SHORT_BYTES_MAX)
      return createHmac("sha256", key).update(first).update(second).digest("base64url");
    let end = BLOCK_BYTES + inner.write(first, BLOCK_BYTES);
    end += typeof second === "string" ? inner.write(second, end) : second.copy(inner, end);
    outer.write(hash("sha256", inner.subarray(0, end), "binary"), BLOCK_BYTES, "binary");
    return hash("sha256", outer, "base64url");
  };
}
