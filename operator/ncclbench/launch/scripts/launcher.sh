mark() { echo "#ncclbench $*"; }

finish() {
  case $1 in Completed | Timeout | CollectiveHung*)
    read_devices
    awk -v "nodes=$nodes" -v "serials=$serials" -f $state/alike.awk $state/read/* ;;
  esac
  trap '' TERM INT
  mark end "reason=$*" "at=$(date +%s)"
  [ "$1" = Completed ] && [ -z "$failed" ]
  exit
}

# One connection for each worker lasts the whole job. Whichever side ends first, the other notices.
# Runs share it, which spares each a handshake. Arguments: the host, and the tenths of a second to its first retry.
hold() {
  pause=$2
  until [ -s "$state/ready.$1" ]; do
    if [ -e "$state/ready.$1" ]; then
      sleep "$((pause / 10)).$((pause % 10))"
      pause=$((2 * pause < longest_pause + $2 ? 2 * pause : longest_pause + $2))
    fi
    $remote_to_hold "$1" hold <$state/open >"$state/ready.$1" 2>"$state/error.new.$1"
    # Under Slurm, the first node's worker removes this folder when the job has ended.
    [ -d "$state" ] || exit
    mv "$state/error.new.$1" "$state/error.$1"
  done
  stop "WorkerLost host=$1"
}

# Ends the current run, and with it the job.
stop() {
  [ -e $state/stopped ] || echo "$1" >$state/stopped
  end_run
}

# shellcheck disable=SC2086
end_run() {
  pids=$(cat ${1:-$state/run.*}.pid 2>/dev/null) || return
  kill $pids 2>/dev/null && sleep 5 && kill -KILL $pids 2>/dev/null
}

finish_if_stopped() { if [ -e $state/stopped ]; then finish "$(cat $state/stopped)"; fi; }

wait_for_workers() {
  mark waiting
  deadline=$(($(date +%s) + start_timeout))
  mkfifo $state/open
  exec 3<>$state/open
  # With any number of workers, at most 160 attempts a second are made once the pauses have grown. They differ, so that
  # the attempts spread out.
  index=0 longest_pause=$((nodes / 16))
  for host in $hosts; do
    hold "$host" $((nodes > 16 ? 10 + index % 40 : 2)) 3>&- &
    index=$((index + 1))
  done
  for host in $hosts; do
    until [ -s "$state/ready.$host" ]; do
      finish_if_stopped
      if [ "$(date +%s)" -ge $deadline ]; then
        cat "$state/error.$host" 2>/dev/null
        finish StartTimeout "host=$host"
      fi
      sleep 0.1
    done
  done
  mark started "at=$(date +%s)"
  for host in $hosts; do mark worker "$(cat "$state/ready.$host")" "address=$host"; done
  # The loader would carry on without a library, and the stock one would be measured.
  if grep -q missing=/ $state/ready.*; then finish LibraryMissing; fi
}

# A variant that hangs must leave time for the others.
variant_limit() {
  limit=$((slowest_baseline > 2 ? 10 * slowest_baseline : 20))
  half_left=$(((ends_at - $(date +%s)) / 2 + 1))
  echo "${variant_timeout:-$((limit < half_left ? limit : half_left))}"
}

# Arguments: the run's marker, then its command.
run() {
  finish_if_stopped
  mark run "$1"
  shift
  began=$(date +%s) runs_begun=$((runs_begun + 1)) watchdog='' watcher=end_hung_run
  if [ "$1" != setup_0 ]; then
    (sleep "$(variant_limit)" && touch $state/overran && end_run) 3>&- &
    watchdog=$! watcher=
  fi
  launch $runs_begun "$@"
  [ -n "$watchdog" ] && kill $watchdog 2>/dev/null
  overran=
  rm $state/overran 2>/dev/null && overran=1 status=124
  took=$(($(date +%s) - began))
  # mpirun may exit well on our signal.
  [ -e "$own.hung" ] && status=124
  mark exit "status=$status" ${overran:+"overran=$took"}
  [ -z "$watchdog" ] && [ $took -gt "$slowest_baseline" ] && slowest_baseline=$took
  [ $status = 0 ] && return
  [ -z "$watchdog" ] && failed=yes
  after_failure
}

# Repeats a run until its time is up. Arguments: the seconds, the most cycles, the iterations, and then as for run.
# Each start fills the time that is left. Where that would take too many rows, its cycles get more iterations.
soak() {
  soak_end=$(($(date +%s) + $1)) spare_cycles=$2 iterations=$3 cycles=1 factor=1 share_of_log=$((12 * runs))
  shift 3
  while run "$@" -N $cycles -n $((iterations * factor)) && [ $status = 0 ]; do
    left=$((soak_end - $(date +%s)))
    [ $left -gt 0 ] || { soaked=$((${soaked:-0} + 1)) && mark soaked "collectives=$soaked" && return; }
    work=$((cycles * factor * left / (took + 1) + 1)) spare_cycles=$((spare_cycles - cycles))
    factor=$((work / (spare_cycles > 1 ? spare_cycles / 2 : 1) + 1))
    cycles=$(((work + factor - 1) / factor))
  done
}

# Arguments: an id, then the command. It sets `status`, and calls `watcher` if the ranks stall.
launch() {
  own=$state/run.$1
  shift
  mkfifo "$own.output"
  : >"$own.progress"
  # shellcheck disable=SC2086
  awk $unbuffered -v "runs=$share_of_log" -v "rows=$rows" -v "state=$state" -v "progress=$own.progress" \
    -v "prefix=$prefix" -f $state/trim.awk <"$own.output" &
  trim=$!
  exec 4>"$own.output"
  # Several mpiruns that start at once race to make and remove Open MPI's folder, so each gets its own.
  mkdir "$own.tmp"
  { export TMPDIR="$own.tmp" && with_preload "$@"; } </dev/null >&4 2>&1 3>&- &
  pid=$!
  echo $pid >"$own.pid"
  [ -e $state/stopped ] && kill $pid
  { [ -n "$watcher" ] && wait_for_stall && $watcher; } >/dev/null 3>&- 4>&- &
  watching=$!
  wait $pid
  status=$?
  kill $watching 2>/dev/null
  rm -f "$own.pid"
  # Not end-of-file, which a process that mpirun left behind could put off.
  printf '\n#ncclbench-drained\n' >&4
  exec 4>&-
  wait $trim
}

# Progress is a new line of output, or traffic. Each row takes longer than the last, so that one's time extends the wait.
wait_for_stall() {
  pause=$(((stall_timeout + 7) / 8)) since=$(date +%s) lines_before=0 bytes_before=
  while sleep $pause; do
    read -r lines micros _ <"$own.progress" || lines=$lines_before
    bytes=
    [ "$lines" = "$lines_before" ] && bytes=$(ask "$last_host" traffic)
    now=$(date +%s)
    if [ "$lines" != "$lines_before" ] || [ $((${bytes:-0} - ${bytes_before:-${bytes:-0}})) -gt $((pause * 10000)) ]; then
      since=$now
    fi
    lines_before=$lines bytes_before=$bytes
    [ $((now - since)) -ge "$stall_timeout" ] && [ $((now - since)) -ge $((${micros:-0} / 1000 * next_row / 1000)) ] && return
  done
}

end_hung_run() {
  read_devices ranks
  touch "$own.hung"
  stop "CollectiveHung seconds=$stall_timeout"
}

# Arguments: a host, and what its devices.sh is to do. A frozen worker never answers, so this gives up.
ask() {
  $remote "$1" "devices $2" </dev/null 2>/dev/null 3>&- 4>&- &
  asked=$!
  (sleep 30 && kill $asked) >/dev/null 2>&1 3>&- 4>&- &
  wait $asked
  kill $! 2>/dev/null
}

read_devices() {
  mkdir $state/read 2>/dev/null || return
  asking=
  for host in $hosts; do
    $remote "$host" "devices after ${1-}" </dev/null >"$state/read/$host" 2>/dev/null 3>&- 4>&- &
    asking="$asking $!"
  done
  # shellcheck disable=SC2086
  (sleep 30 && kill $asking) >/dev/null 2>&1 3>&- 4>&- &
  # shellcheck disable=SC2086
  wait $asking
  kill $! 2>/dev/null
}

after_failure() {
  finish_if_stopped
  clear_workers
}

with_preload() {
  [ -z "$image_preload" ] || export LD_PRELOAD="$image_preload"
  "$@"
}

clear_workers() {
  pids=
  for host in $hosts; do
    $remote "$host" clear </dev/null 3>&- &
    pids="$pids $!"
  done
  # shellcheck disable=SC2086
  wait $pids
}

launcher() {
  failed='' fell_short='' slowest_baseline=0 unbuffered='' prefix='' runs_begun=0 checks_run=0 share_of_log=$runs
  # Some images preload NCCL, which would cost each of thousands of helper processes time and memory.
  image_preload=${LD_PRELOAD-}
  unset LD_PRELOAD
  # mawk would wait for a full buffer.
  awk -W version </dev/null 2>&1 | grep -q mawk && unbuffered='-W interactive'
  trap 'finish Terminated' TERM INT
  prepare_to_launch
  hosts=$(awk '{ print $1 }' "$hostfile")
  last_host=$(awk '{ host = $1 } END { print host }' "$hostfile")
  mark begin "runs=$runs nodes=$nodes slots=$slots $about"
  wait_for_workers
  ends_at=$(($(date +%s) + timeout))
  (sleep "$timeout" && stop Timeout) 3>&- &
  benchmarks
  finish Completed
}
