set -u
state=/ncclbench

# sshd reads no PAM limits, and a runtime may give 1,024 files. A billion would slow every program that closes them all.
{ ulimit -S -n 1048576 || ulimit -S -n "$(ulimit -H -n)"; } 2>/dev/null
ulimit -S -l "$(ulimit -H -l)" 2>/dev/null

# Ends the pod at once where the image lacks one of these programs.
require() {
  for needed; do
    if ! PATH=$PATH:/usr/sbin command -v "$needed" >/dev/null; then
      echo "$needed: not found"
      exit 127
    fi
  done
}
