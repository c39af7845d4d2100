/** The addresses at which a cloud gives out a machine's credentials: the link-local ranges, and a few others. */
import { BlockList, isIP } from "node:net";

const SUBNETS: readonly (readonly [address: string, prefix: number])[] = [
  ["169.254.0.0", 16],
  ["fe80::", 10],
  // Alibaba Cloud, Azure and Oracle Cloud.
  ["100.100.100.200", 32],
  ["168.63.129.16", 32],
  ["192.0.0.192", 32],
  // AWS, Google Cloud, Oracle Cloud, Akamai and Scaleway.
  ["fd00:ec2::", 64],
  ["fd20:ce::254", 128],
  ["fd00:c1::a9fe:a9fe", 128],
  ["fd00:a9fe:a9fe::1", 128],
  ["fd00:42::42", 128],
];

const METADATA_NAMES = /^(metadata\.(google\.internal|goog|tencentyun\.com)|instance-data(\.[\w.-]+\.internal)?)$/;

const blocked = new BlockList();
for (const [address, prefix] of SUBNETS) {
  if (isIP(address) === 6) {
    blocked.addSubnet(address, prefix, "ipv6");
    continue;
  }
  // This also covers the IPv4-mapped form. The others that embed an IPv4 address are compatible, SIIT, NAT64 and 6to4.
  blocked.addSubnet(address, prefix, "ipv4");
  for (const start of ["::", "::ffff:0:", "64:ff9b::", "64:ff9b:1::"])
    blocked.addSubnet(start + address, 96 + prefix, "ipv6");
  const hex = Buffer.from(address.split(".").map(Number)).toString("hex");
  blocked.addSubnet(`2002:${hex.slice(0, 4)}:${hex.slice(4)}::`, 16 + prefix, "ipv6");
}

/** A host or an address as a web URL writes it: `0xA9FEA9FE` becomes four numbers, and IPv6 gets its brackets. */
export function canonicalHost(host: string): string {
  const written = isIP(host) === 6 ? `[${host.replace(/%.*/, "")}]` : host;
  return (URL.parse(`http://${written}`)?.hostname ?? written.toLowerCase()).replace(/\.$/, "");
}

/** Whether a host is a link-local or cloud metadata address, in any notation, or a well-known name for one. */
export function isLinkLocal(host: string): boolean {
  const bare = canonicalHost(host).replace(/^\[|\]$/g, "");
  const family = isIP(bare);
  return family === 0 ? METADATA_NAMES.test(bare) : blocked.check(bare, family === 4 ? "ipv4" : "ipv6");
}
