export function describeSettings(_rig) {}
