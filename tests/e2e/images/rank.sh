#!/bin/sh
# The probe, after showing its environment and misbehaving as MODE says.
rank=$OMPI_COMM_WORLD_RANK
probe=/opt/probe/all_reduce_perf
echo "seen rank=$rank|${FI_PROVIDER-}|${NCCL_TUNER_PLUGIN-}|$LD_LIBRARY_PATH|$(printf %s "${ODD-}" | base64 -w0)"
case ${MODE-} in
flood)
  awk -v "host=$(uname -n)" 'BEGIN {
    for (i = 0; i < 260000; i++) {
      print host ":7:7 [0] NCCL INFO AllReduce: opCount " i " sendbuff 0x7f" i " recvbuff 0x7e" i " count 8 datatype 7"
      if (i == 200000) print host ":7:7 [0] NCCL INFO Using network Socket"
    }
  }' >"$NCCL_DEBUG_FILE" &
  $probe "$@"
  wait
  exit
  ;;
hang) $probe "$@" | { awk -W interactive '{ print } $1 == 64 { exit }'; cat >/dev/null; sleep 600; } ;;
stuck) trap '' TERM HUP && setsid sleep 601 ;;
census) echo "left behind: $(grep -las 'MODE=stuck' /proc/[0-9]*/environ | wc -l)" ;;
held) until [ -e /tmp/go ]; do sleep 0.2; done ;;
stopped) [ "$rank" = 1 ] && { (sleep 5 && kill -STOP $$) & } ;;
silent) exit 0 ;;
alone)
  [ "$rank" = 0 ] || exit 0
  exec env -i PATH="$PATH" $probe "$@"
  ;;
killed) [ "$rank" = 1 ] && kill -KILL $$ ;;
esac
exec $probe "$@"
