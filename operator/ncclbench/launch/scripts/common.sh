set -u
state=/ncclbench

# An image of the user's may keep it elsewhere.
if ! command -v "$mpirun" >/dev/null && command -v mpirun >/dev/null; then mpirun=mpirun; fi

# sshd reads no PAM limits, and a runtime may give 1,024 files. A billion would slow every program that closes them all.
{ ulimit -S -n 1048576 || ulimit -S -n "$(ulimit -H -n)"; } 2>/dev/null
ulimit -S -l "$(ulimit -H -l)" 2>/dev/null

# Ends the pod at once where the image lacks a program that the launcher or a worker needs.
for program in "$mpirun" ssh sshd awk; do
  if ! PATH=$PATH:/usr/sbin command -v "$program" >/dev/null; then
    echo "$program: not found"
    exit 127
  fi
done

# ssh refuses the mounted key's modes. Every pod has the same key, so it is also the host key that all expect.
(umask 077 && cat "$keys/id_rsa" >$state/key && echo "* $(cat "$keys/id_rsa.pub")" >$state/known_hosts) || exit 1
cat >$state/ssh_config <<END
Port $port
IdentityFile $state/key
UserKnownHostsFile $state/known_hosts
HostKeyAlias worker
ControlPath $state/%C
CheckHostIP no
BatchMode yes
ConnectTimeout 10
ServerAliveInterval 10
ServerAliveCountMax 6
LogLevel ERROR
END
# ssh makes the pipes that it inherits non-blocking, and mpirun then drops output. So it gets them opened anew.
cat >$state/ssh <<END
#!/bin/sh
[ -p /dev/stdout ] && exec >>/dev/stdout
[ -p /dev/stderr ] && exec 2>>/dev/stderr
# Above 64 nodes workers dial each other, and a DNS replica may still remember that a name did not exist.
if [ $nodes -gt 64 ] && command -v getent >/dev/null; then
  for word; do case \$word in -* | *=*) ;; *) break ;; esac; done
  for _ in 1 2 3 4 5 6 7 8; do getent hosts "\$word" >/dev/null && break; sleep 5; done
fi
exec ssh -F $state/ssh_config "\$@"
END
chmod +x $state/ssh
