/**
 * Lists the programs that stay on the machine. An option that lets one reach further is reported as a program of its
 * own, such as `rg --pre`.
 */
import { setOf } from "./results.ts";

/** Programs that show nothing of the contents of the files that they are given. */
export const NAMES_ONLY = `stat du df mkdir rmdir mkfifo sleep kill pkill killall uname whoami id groups nproc tty uptime
  free vm_stat sw_vers lscpu lsblk locale getconf pgrep pidof pstree whereis cal clear tput sync expr yes w who lsb_release`;

const LOCAL_PROGRAMS = setOf(`${NAMES_ONLY}
  ls tree find fd cat head tail wc grep egrep fgrep zgrep rg sed gsed awk gawk mawk jq yq sort uniq cut tr diff diff3 cmp comm file
  nl tac rev paste join column fold fmt expand unexpand pr shuf split seq bc numfmt strings od hexdump xxd iconv dos2unix
  base64 base32 md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum uuidgen
  tar zip unzip zipinfo gzip gunzip zcat bzip2 bunzip2 bzcat xz unxz xzcat zstd
  which basename dirname realpath readlink date arch hostname ps lsof netstat ss
  mktemp rm unlink cp mv ln touch chmod chown chgrp truncate tee dd rsync
  env printenv xargs timeout gtimeout time nice nohup stdbuf command builtin exec mapfile readarray getopts`);
const SHELLS = /^(?:ba|da|z)?sh -c$/;
const GIT =
  setOf(`status diff log show blame annotate grep add rm mv commit branch checkout switch restore reset stash merge
  merge-base merge-tree rebase cherry cherry-pick revert tag remote rev-parse rev-list ls-files ls-tree cat-file check-ignore
  check-attr describe shortlog reflog worktree for-each-ref show-ref show-branch symbolic-ref name-rev update-ref update-index
  diff-tree diff-index diff-files range-diff whatchanged format-patch apply am clean init config notes bisect archive
  count-objects fsck gc prune hash-object write-tree commit-tree sparse-checkout submodule var version`);

export function isLocalProgram(program: string): boolean {
  return (
    LOCAL_PROGRAMS.has(program) || SHELLS.test(program) || (program.startsWith("git ") && GIT.has(program.slice(4)))
  );
}
