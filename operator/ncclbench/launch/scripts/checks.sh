# The checks that follow the runs. Each line of theirs is marked, so that no reader takes one for a run.

# Notes whether the last run or check was below this many GB/s, or below so many for each Gbit/s of the adapters.
short_of() {
  [ "$status" = 0 ] || return
  gbits=
  [ -n "${2-}" ] && gbits=$(ask "$last_host" rate)
  awk -v "floor=$1" -v "each=${2-}" -v "gbits=$gbits" '{ peak = $3 }
    END { if (each != "" && each * gbits < floor) floor = each * gbits; exit !(peak < floor) }' "$own.progress" && fell_short=yes
}

# Arguments: an id, the check's marker, mpirun's layout, then its command. One that hangs ends only itself.
one_check() {
  id=$1 layout=$3
  mark check "$2"
  shift 3
  prefix='#ncclbench | ' watcher=end_check
  launch "$id" "$@"
  stalled=
  [ -e "$own.stalled" ] && stalled=1 status=124
  mark checked "status=$status" ${stalled:+"stalled=$stall_timeout"}
}

end_check() {
  read_devices ranks
  touch "$own.stalled"
  end_run "$own"
}

# After two that hung, the rest would only hold the GPUs.
may_check() {
  finish_if_stopped
  set -- $state/run.*.stalled
  [ $# -lt 2 ]
}

# On all nodes together.
check() {
  may_check || return
  checks_run=$((checks_run + 1)) share_of_log=40
  one_check "check$checks_run" "$@"
  [ $status = 0 ] || after_failure
}

# On each node alone, 32 at a time.
check_each() {
  marker=$1 checks_run=$((checks_run + 1)) share_of_log=$((nodes > 5 ? 8 * nodes : 40)) index=0 batch='' outputs=''
  shift
  for host in $hosts; do
    [ -n "$batch" ] || may_check || return
    index=$((index + 1))
    output=$state/alone.$checks_run.$index
    echo "$host slots=$slots" >"$output.hosts"
    (hostfile=$output.hosts last_host=$host && one_check "check$checks_run-$index" "$marker worker=$((index - 1))" "$@" && exit $status) >"$output" &
    batch="$batch $!" outputs="$outputs $output"
    if [ $((index % 32)) = 0 ] || [ $index = "$nodes" ]; then end_batch; fi
  done
}

end_batch() {
  broken=
  for each in $batch; do wait "$each" || broken=yes; done
  # shellcheck disable=SC2086
  cat $outputs
  batch='' outputs=''
  [ -z "$broken" ] || after_failure
}
