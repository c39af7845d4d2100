/** The texts of the packs in policies/packs, which the build puts into the bundle. A new pack is added to this list. */

import atlassian from "../../../../policies/packs/atlassian.yaml?raw";
import base from "../../../../policies/packs/base.yaml?raw";
import claudeCode from "../../../../policies/packs/claude-code.yaml?raw";
import fetch from "../../../../policies/packs/fetch.yaml?raw";
import filesystem from "../../../../policies/packs/filesystem.yaml?raw";
import git from "../../../../policies/packs/git.yaml?raw";
import github from "../../../../policies/packs/github.yaml?raw";
import google from "../../../../policies/packs/google-workspace.yaml?raw";
import memory from "../../../../policies/packs/memory.yaml?raw";
import notion from "../../../../policies/packs/notion.yaml?raw";
import salesforce from "../../../../policies/packs/salesforce.yaml?raw";
import slack from "../../../../policies/packs/slack.yaml?raw";

export const BASE_TEXT = base;

export const PACK_TEXTS: ReadonlyMap<string, string> = new Map([
  ["atlassian", atlassian],
  ["claude-code", claudeCode],
  ["fetch", fetch],
  ["filesystem", filesystem],
  ["git", git],
  ["github", github],
  ["google-workspace", google],
  ["memory", memory],
  ["notion", notion],
  ["salesforce", salesforce],
  ["slack", slack],
]);
