# The first process of a node, in its own mount, UTS and PID namespaces: when it ends, so do its containers and mounts.
# Arguments: the node's folder, then the kubelet's command.
set -eu
folder=$1
shift
for private in /var/lib /var/log /run; do mount -t tmpfs tmpfs "$private"; done
hostname "${folder##*/}"
mkdir /var/lib/devices
mount --bind "$folder/devices" /var/lib/devices
echo 1 >/proc/sys/net/ipv4/ip_forward
# The kubelet would change these for the whole machine; let it write to copies.
for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
  kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
  copy=/run/${setting##*/}
  cat "/proc/sys/$setting" >"$copy"
  mount --bind "$copy" "/proc/sys/$setting"
done
mount --make-rshared /
containerd --config "$folder/containerd.toml" &
until [ -S "$folder/containerd.sock" ]; do sleep 0.1; done
# A boot ID of its own, which a test can change. So can it the kubelet's settings, and then have it started anew.
cat /proc/sys/kernel/random/uuid >"$folder/boot_id"
mount --bind "$folder/boot_id" /proc/sys/kernel/random/boot_id
mkfifo "$folder/orders"
exec 3<>"$folder/orders"
while :; do
  "$@" &
  read -r _ <&3
  kill -KILL $!
  wait $! || :
  read -r _ <&3
done
