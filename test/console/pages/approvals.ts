export function describeApprovals(_rig) {}
