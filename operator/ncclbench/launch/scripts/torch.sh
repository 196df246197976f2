# How the ranks of the PyTorch program are started: by that program itself, through its agent on each worker.

# Prints the first Python that has PyTorch. An image's entry point may activate an environment that the PATH lacks.
find_python() {
  set_python_variables
  complaint="The image has no Python 3.9 or later"
  for candidate in ${NCCLBENCH_PYTHON:-python3 python /opt/*/bin/python3 /opt/*/envs/*/bin/python3 /*/.venv/bin/python3 /.venv/bin/python3 /venv/bin/python3}; do
    "$candidate" -c 'import sys
if sys.version_info < (3, 9): sys.exit(1)
import importlib.util
sys.exit(0 if importlib.util.find_spec("torch") else 3)' >/dev/null 2>&1
    case $? in
      0) command -v "$candidate" && return ;;
      3) complaint="No Python of the image has PyTorch" ;;
    esac
  done
  echo "$complaint"
  return 1
}

python=$(find_python) || { echo "$python" && exit 127; }
require awk
# Without the image's packages, which only the ranks need, Python starts sooner.
helper="$python -I -S $program"
remote="$helper remote $port $keys/token"
remote_to_hold=$remote

serve() { exec $helper agent "$port" "$keys/token" $state/session; }

prepare_to_launch() { :; }
