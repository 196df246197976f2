# Reads this node's GPUs and adapters, with no privilege. What to read is set above, from devices/readings.yaml.
# Each line that it collects is a kind, a name, a reading and its value, with tabs between.
unset LD_PRELOAD
state=${0%/*}
root=${NCCLBENCH_ROOT-}
PATH=$PATH:/usr/local/nvidia/bin:/opt/rocm/bin

say() { printf '%s\t%s\t%s\t%s\n' "$kind" "$name" "$1" "$2"; }

# A port that its firmware manages logs an error in the kernel for each counter, so one that fails ends them.
say_files() {
  folder=$1
  shift
  for file; do
    [ -e "$folder/$file" ] || continue
    if read -r value 2>/dev/null <"$folder/$file"; then
      say "${file##*/}" "$value"
    else
      case $file in *counters/*) return ;; esac
    fi
  done
}

# Notes its PCI folder and those of the switches above it. Both ends of a link show the same, so one is enough.
say_place() {
  cd -P "$1" 2>/dev/null || return
  say path "${PWD#*/sys/devices/}"
  echo "$kind $PWD $name" >>"$state/places.$part"
  up=${PWD%/*/*}
  while case ${up##*/} in *:*:*.?) ;; *) false ;; esac; do
    printf 'pcie\t%s\tpath\t%s\n' "${up##*/}" "${up#*/sys/devices/}"
    echo "pcie $up ${up##*/}" >>"$state/places.$part"
    up=${up%/*/*}
  done
}

links() { cat "$state"/places.* 2>/dev/null | sort -u | while read -r kind path name; do say_files "$path" $pci; done; }

adapters() {
  kind=adapter
  for device in "$root"/sys/class/infiniband/*; do
    name=${device##*/}
    say_files "$device" $rdma
    for interface in "$device"/device/net/*; do [ -e "$interface" ] && say interface "${interface##*/}"; done
    say_place "$device/device"
  done
  for device in "$root"/sys/class/net/*; do
    if [ -e "$device/device" ] && [ ! -e "$device/device/infiniband" ]; then
      name=${device##*/}
      say_files "$device" $ethernet
      say_place "$device/device"
    fi
  done
}

amd_gpus() {
  kind=gpu index=0
  for render in "$root"/sys/bus/pci/drivers/amdgpu/*:*/drm/renderD*; do
    [ -e "$root/dev/dri/${render##*/}" ] || continue
    name="GPU $index" index=$((index + 1))
    say_files "${render%/drm/*}" $amd
    say_place "${render%/drm/*}"
  done
}

sysfs() {
  adapters
  amd_gpus
}

nvidia_gpus() {
  # One field that the driver does not know would fail the whole query.
  known=$(nvidia-smi --help-query-gpu) fields=index,pci.bus_id
  for field in $nvidia; do case $known in *"\"$field\""*) fields=$fields,$field ;; esac; done
  nvidia-smi "--query-gpu=$fields" --format=csv,noheader,nounits | awk -F ', ' -v "fields=$fields" '/^[0-9]+, / {
    for (at = split(fields, names, ","); at > 2; at--) print "gpu\tGPU " $1 "\t" names[at] "\t" $at
    print "gpu\tGPU " $1 "\tlisted\tyes"
    print $1, tolower(substr($2, length($2) - 11)) >places
  }' "places=$state/addresses"
  kind=gpu
  [ -e "$state/addresses" ] && while read -r index address; do
    name="GPU $index"
    say_place "$root/sys/bus/pci/devices/$address" || say path "$address"
  done <"$state/addresses"
  { nvidia-smi nvlink -s; nvidia-smi nvlink -e; } | awk -F ': *' '
    /^GPU [0-9]+:/ { gpu = $1; sums[gpu "\tactive_links"] += 0 }
    /Link [0-9]+: [0-9.]+ GB/ { sums[gpu "\tactive_links"]++ }
    /Link [0-9]+: .*: [0-9]+$/ { gsub(/ /, "_", $2); sums[gpu "\tnvlink_" tolower($2)] += $3 }
    END { for (key in sums) printf "nvlink\t%s\t%.0f\n", key, sums[key] }'
}

tools() {
  if command -v nvidia-smi >/dev/null; then nvidia_gpus; fi
  if command -v amd-smi >/dev/null; then
    amd-smi metric --throttle | awk '$1 == "GPU:" { gpu = $2 } sub(/:$/, "", $1) { print "gpu\tGPU " gpu "\t" tolower($1) "\t" $2 }'
  fi
}

# Each with its process. The PyTorch program lists its own.
mpi_ranks() {
  for file in $(grep -las NCCLBENCH_LD_LIBRARY_PATH= /proc/[0-9]*/environ); do
    pid=${file#/proc/}
    tr '\0' '\n' <"$file" | sed -nE "s/^(OMPI_COMM_WORLD_RANK|SLURM_PROCID)=(.*)/\2 ${pid%/*}/p"
  done
}

# In a hang: the ranks that are stopped or stuck in the kernel, and those that NCCL's own watch has lost.
ranks() {
  kind=rank
  { mpi_ranks; cat "$state/rank_pids"; } 2>/dev/null | while read -r name pid; do
    status=$(sed -n 's/^State:.\([TtD]\).*/\1/p' "/proc/$pid/status")
    [ -n "$status" ] && say process "$status"
  done
  if command -v ncclras >/dev/null; then
    ncclras -v | awk '/^#.* INCOMPLETE/ { lost = 1 } !NF { lost = 0 } lost && $1 == "Rank" { print "rank\t" $2 "\tprocess\tlost" }'
  fi
}

# Arguments: when, and the parts. They run side by side, and are not waited for: one that is stuck in a driver never ends.
collect() {
  when=$1
  shift
  for part; do { "$part" >"$state/$when.$part"; : >"$state/done.$when.$part"; } </dev/null >/dev/null 2>&1 & done
  deadline=$(($(date +%s) + limit))
  for part; do
    until [ -e "$state/done.$when.$part" ] || [ "$(date +%s)" -ge $deadline ]; do sleep 0.05; done
  done
}

begin() {
  date +%s >"$state/began"
  collect before sysfs tools
}

before() {
  begin
  until [ -e "$state/loaded" ]; do sleep 1; done
  for pause in 1 2 3 4 5 6 8 10 15 20 30; do
    sleep $pause
    links >>"$state/under_load"
  done
}

after() {
  [ -e "$state/done.before.tools" ] && set -- "$@" tools
  rm -f "$state"/done.after.*
  collect after sysfs "$@"
  kind=node name=node
  {
    say seconds $(($(date +%s) - $(cat "$state/began")))
    if [ ! -e "$state/done.before.tools" ]; then
      say tool_hung before
    elif [ ! -e "$state/done.after.tools" ]; then
      say tool_hung after
    fi
    links
  } >"$state/after.links"
  : >>"$state/under_load"
  awk -F '\t' -v "node=$NCCLBENCH_NODE" -v "counters=$counters" -v "others=$others" -f "$state/compare.awk" \
    when=before "$state"/before.* when=load "$state/under_load" when=after "$state"/after.*
}

# The bytes sent so far. On the host's network, Ethernet also carries what is not ours.
traffic() {
  ports=$root/sys/class/infiniband/*/ports/1
  set -- $ports/counters/port_xmit_data $ports/hw_counters/tx_bytes
  [ -n "$own_network" ] && set -- "$@" /sys/class/net/*/statistics/tx_bytes
  cat "$@" 2>/dev/null | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# Roughly, in Gbit/s: the fastest kind of adapter, times their number.
rate() {
  awk -F '\t' '$3 == "state" { up = $4 ~ /ACTIVE/ } $3 == "rate" && up { count[$4 + 0]++; if ($4 + 0 > top) top = $4 + 0 }
    END { print top * count[top] }' "$state/before.sysfs"
}

"$@"
