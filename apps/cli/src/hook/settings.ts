/** What the printed settings and the command hook must agree on. */

export const RUNTIME_KEY = "HEADGATE_RUNTIME_KEY";
export const HARNESS_KEY = "HEADGATE_HARNESS_KEY";

/**
 * The hook's timeout. It is longer than a front takes to answer by itself in an outage. Claude Code's own default is
 * ten minutes.
 */
export const TIMEOUT_SECONDS = 60;

/**
 * The hook's deadline, from the start of its process. It must answer before Claude Code gives up on it and shows the
 * output.
 */
export const ANSWER_WITHIN_MS = (TIMEOUT_SECONDS - 10) * 1000;
