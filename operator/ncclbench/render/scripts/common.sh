set -u
state=/ncclbench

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
exec ssh -F $state/ssh_config "\$@"
END
chmod +x $state/ssh
