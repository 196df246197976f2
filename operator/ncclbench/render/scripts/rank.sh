# mpirun puts its own library folder first, where it could hide the user's. It goes last.
if [ -n "$NCCLBENCH_LD_LIBRARY_PATH" ]; then
  added=${LD_LIBRARY_PATH%"$NCCLBENCH_LD_LIBRARY_PATH"}
  LD_LIBRARY_PATH=$NCCLBENCH_LD_LIBRARY_PATH${added:+:${added%:}}
fi
if [ -n "${NCCLBENCH_LD_PRELOAD-}" ]; then
  export LD_PRELOAD="$NCCLBENCH_LD_PRELOAD${LD_PRELOAD:+:$LD_PRELOAD}"
fi
exec "$@"
