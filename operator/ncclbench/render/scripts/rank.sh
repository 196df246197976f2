# mpirun puts its own library folder first, where it could hide the user's. It goes last.
if [ -n "$NCCLBENCH_LD_LIBRARY_PATH" ]; then
  added=${LD_LIBRARY_PATH%"$NCCLBENCH_LD_LIBRARY_PATH"}
  LD_LIBRARY_PATH=$NCCLBENCH_LD_LIBRARY_PATH${added:+:${added%:}}
fi
exec "$@"
