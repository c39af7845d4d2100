import { testPack } from "./pack-test.ts";

testPack("git", [{ pypi: ["mcp-server-git==2026.10.19"], program: "mcp-server-git" }], {
  needNoRule: {
    "git_diff*": "target context_lines",
    git_log: "max_count start_timestamp end_timestamp",
    git_branch: "branch_type contains not_contains",
    // The repository takes the session's labels, whatever is written.
    git_commit: "message",
    "git_reset git_create_branch git_checkout": "repo_path branch_name base_branch",
  },
});
