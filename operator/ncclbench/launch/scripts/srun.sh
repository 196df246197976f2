# How the ranks are started under Slurm: by srun, which also takes the launcher to each node.
require srun scontrol awk

# Arguments: a node, and a step of its session script.
on_node() {
  node=$1
  shift
  exec srun --quiet --overlap --nodes=1 --ntasks=1 --nodelist="$node" --mpi=none /bin/sh "$state/session" "$@"
}
try_on_node() { (on_node "$@"); }
remote=on_node
remote_to_hold=try_on_node

prepare_to_launch() { :; }

# The arguments are srun's.
on_each_node() { srun --overlap --nodes="$nodes" --ntasks="$nodes" --ntasks-per-node=1 --mpi=none "$@"; }

# The ranks of a step are those of its host file, which for a check may have only one node.
ranks() {
  step_hosts=$(awk '{ printf "%s%s", (NR > 1 ? "," : ""), $1 }' "$hostfile")
  # shellcheck disable=SC2086
  exec srun --overlap --kill-on-bad-exit=1 --cpu-bind=none --export=ALL --mpi="$mpi" --nodelist="$step_hosts" \
    ${layout:-$usual_layout} "$@"
}

# The argument is the script of each node's worker.
run_on_slurm() {
  scontrol show hostnames "$SLURM_JOB_NODELIST" | sed "s/\$/ slots=$slots/" >"$state/hostfile"
  hostfile=$state/hostfile
  # An image's first start may take minutes, which must not count as a hang.
  if ! prepare_container; then
    echo "#ncclbench begin runs=$runs nodes=$nodes slots=$slots $about"
    exit 1
  fi
  on_each_node --kill-on-bad-exit=0 /bin/sh -c "$1" &
  workers=$!
  (launcher)
  status=$?
  # The workers remove their folders once the launcher has let go of them.
  (sleep 10 && kill $workers) >/dev/null 2>&1 &
  wait $workers
  kill $! 2>/dev/null
  exit $status
}
