true 2>/dev/null >"${0%/*}/loaded"
# A check's variables come before the program, so that they win over all others. An empty one is removed.
while :; do
  case $1 in
    /*) break ;;
    *=) unset "${1%=}" ;;
    *=*) export "${1?}" ;;
    *) break ;;
  esac
  shift
done
# mpirun puts its own library folder first, where it could hide the user's. It goes last.
if [ -n "$NCCLBENCH_LD_LIBRARY_PATH" ]; then
  added=${LD_LIBRARY_PATH%"$NCCLBENCH_LD_LIBRARY_PATH"}
  LD_LIBRARY_PATH=$NCCLBENCH_LD_LIBRARY_PATH${added:+:${added%:}}
fi
# An image may preload its own NCCL, which would hide the one in the user's folders.
drop_preloaded_nccl() {
  kept=
  for library in $(echo "$LD_PRELOAD" | tr : ' '); do
    case ${library##*/} in lib[nr]ccl.so*) ;; *) kept=${kept:+$kept:}$library ;; esac
  done
  LD_PRELOAD=$kept
}
if [ -n "${LD_PRELOAD-}" ] && [ -n "${NCCLBENCH_OWN_PATH-}" ]; then
  for folder in $(echo "$NCCLBENCH_OWN_PATH" | tr : ' '); do
    for file in "$folder"/lib[nr]ccl.so.[12]; do [ -e "$file" ] && drop_preloaded_nccl; done
  done
fi
if [ -n "${NCCLBENCH_LD_PRELOAD-}" ]; then
  export LD_PRELOAD="$NCCLBENCH_LD_PRELOAD${LD_PRELOAD:+:$LD_PRELOAD}"
fi
# NCCL passes over these files without a word.
[ -r "${NCCL_CONF_FILE:-/}" ] || echo "NCCL_CONF_FILE names no readable file" >&2
[ -r "${NCCL_TUNER_CONFIG_FILE:-/}" ] || echo "NCCL_TUNER_CONFIG_FILE names no readable file" >&2
# Where an image has both builds, only the one with the suffix knows MPI.
program=$1
shift
# The PATH stands in for the platform's folder, and never for one that the user has named.
other=${program##*/}
[ -z "${NCCLBENCH_TESTS_PATH-}" ] || other=$program
case $other in *_perf) ;; *) other=$program ;; esac
for candidate in "${program}_mpi" "$program" "${other}_mpi" "$other"; do
  if command -v "$candidate" >/dev/null; then exec "$candidate" "$@"; fi
done
exec "$program" "$@"
