# The first process of a Slurm host, in its own mount, UTS and PID namespaces.
# Arguments: the folder that all hosts share, this host's name, and its command.
set -eu
cd "$1"
export SLURM_CONF="$1/slurm.conf"
hostname "$2"
mount --bind hosts /etc/hosts
mount --bind /dev/null /etc/resolv.conf
for private in /run /dev/shm; do mount -t tmpfs tmpfs "$private"; done
# The checkout and the tools may be under /tmp, so a node's own /tmp lies over the machine's.
mkdir /run/upper /run/work
mount -t overlay overlay -o lowerdir=/tmp,upperdir=/run/upper,workdir=/run/work /tmp
shift 2
"$@"
