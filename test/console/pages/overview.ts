export function describeOverview(_rig) {}
