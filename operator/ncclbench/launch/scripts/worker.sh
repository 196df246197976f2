# A container runtime that does not know GPUs gives a pod neither their device file nor the driver's library.
has_driver() {
  [ -e "${NCCLBENCH_ROOT-}$driver_device" ] || return
  [ -z "$driver_library" ] && return
  for folder in $(echo "${LD_LIBRARY_PATH-}" | tr : ' ') /usr/lib* /usr/lib/*-gnu /usr/local/nvidia/lib*; do
    [ -e "$folder/$driver_library" ] && return
  done
  PATH=$PATH:/sbin ldconfig -p 2>/dev/null | grep -qF "$driver_library"
}

# Serves the launcher until that lets go of it or time runs out, so that GPUs are freed with no operator running.
worker() {
  missing=
  set -f
  for path in $libraries; do
    case $path in */) [ -d "$path" ] ;; *) [ -f "$path" ] ;; esac || missing=${missing:-$path}
  done
  set +f
  printf '%s\n' "host=$(uname -n) node=$NCCLBENCH_NODE driver=$(cat "$driver_file" 2>/dev/null) missing=$missing" \
    "no_driver=$(has_driver || echo 1)" | tr '\n' ' ' >$state/about
  echo >>$state/about
  /bin/sh $state/devices before >/dev/null 2>&1 &
  # sshd drops the image's environment, without which mpirun's daemon and the ranks would miss their libraries.
  export -p >$state/session
  # Kubernetes can start a launcher twice. Only one gets a worker, or their ranks would slow each other.
  cat >>$state/session <<END
case \$1 in
  hold)
    mkdir $state/held 2>/dev/null || { echo "Another launcher holds this worker." >&2 && exit 1; }
    cat $state/about
    cat >/dev/null
    touch $state/released
    kill "\$(cat $state/server.pid)" ;;
  clear)
    for file in \$(grep -las NCCLBENCH_LD_LIBRARY_PATH= /proc/[0-9]*/environ); do
      file=\${file%/*}
      kill -KILL "\${file#/proc/}" 2>/dev/null
    done ;;
  devices*) exec /bin/sh $state/devices \${1#devices } ;;
  *) exec /bin/sh -c "\$1" ;;
esac
END
  serve &
  server=$!
  echo $server >$state/server.pid
  (
    sleep "$((start_timeout + 30))"
    [ -e $state/held ] && sleep "$((start_timeout + timeout + 30))"
    echo "The launcher did not finish in time."
    kill $server
  ) &
  trap 'exit 143' TERM INT
  wait $server
  [ -e $state/released ]
}
