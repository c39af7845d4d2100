export function describeDecisions(_rig) {}
