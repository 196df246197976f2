# Each node has a folder of the same name, which only this user can read.
state=/tmp/ncclbench-$SLURM_JOB_ID-${SLURM_RESTART_COUNT:-0}
mkdir -m 700 "$state" 2>/dev/null
if [ ! -O "$state" ] || [ -L "$state" ]; then
  echo "$state cannot be made, or is somebody else's."
  exit 1
fi
