export function describeMandates(_rig) {}
