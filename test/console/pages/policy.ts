export function describePolicy(_rig) {}
