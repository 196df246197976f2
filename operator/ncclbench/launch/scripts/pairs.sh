# Runs a benchmark's pairs in turns, on workers that are held. The pairs of one turn share no node, and run at once.

host_of() {
  for host in $hosts; do
    case " $(cat "$state/ready.$host") " in *" node=$1 "*) echo "$host" ;; esac
  done
}

# Arguments: the pair's place in the spec, its marker, its two nodes, and the function with its runs and checks.
pair() {
  outputs_of_turn="$outputs_of_turn $state/pair.$1"
  (
    mark pair "$2"
    # Only the launcher itself ends the job.
    finish() { exit 1; }
    end_hung_run() {
      touch "$own.hung" "$state/pair.$number.hung"
      read_devices_of_all
      stop "CollectiveHung seconds=$stall_timeout"
    }
    all_hosts=$hosts number=$1 nodes=2 runs_begun=$(($1 * 100)) checks_run=$(($1 * 100)) last_host=$(host_of "$4")
    hosts="$(host_of "$3") $last_host" hostfile=$state/pair.$1.hosts
    for host in $hosts; do echo "$host slots=$slots"; done >"$hostfile"
    ("$5")
    if [ -e "$state/pair.$1.hung" ]; then
      mark paired "reason=CollectiveHung seconds=$stall_timeout"
    elif [ ! -e $state/stopped ]; then
      mark paired reason=Completed
    fi
  ) >"$state/pair.$1" 2>&1 &
  pids_of_turn="$pids_of_turn $!"
}

read_devices_of_all() { (hosts=$all_hosts && read_devices ranks); }

begin_turn() {
  finish_if_stopped
  pids_of_turn='' outputs_of_turn=''
}

# shellcheck disable=SC2086
end_turn() {
  wait $pids_of_turn
  cat $outputs_of_turn
  finish_if_stopped
}
