# How the ranks of nccl-tests are started: by mpirun, through an sshd on each worker.
# An image of the user's may keep it elsewhere.
if ! command -v "$mpirun" >/dev/null && command -v mpirun >/dev/null; then mpirun=mpirun; fi
require "$mpirun" ssh sshd awk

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

remote="ssh -F $state/ssh_config"
remote_to_hold="$remote -o ControlMaster=auto"

serve() {
  mkdir -p /run/sshd 2>/dev/null
  exec "$(PATH=$PATH:/usr/sbin command -v sshd)" -D -e -f /dev/null -p "$port" -h $state/key \
    -o "AuthorizedKeysFile $keys/authorized_keys" -o "ForceCommand /bin/sh $state/session \"\$SSH_ORIGINAL_COMMAND\"" \
    -o "PidFile none" -o "PasswordAuthentication no" -o "StrictModes no" -o "LogLevel ERROR" \
    -o "ClientAliveInterval 10" -o "ClientAliveCountMax 6"
}

prepare_to_launch() {
  # Each name in the forms of Open MPI 4 and 5.
  export OMPI_MCA_plm_rsh_agent=$state/ssh PRTE_MCA_plm_ssh_agent=$state/ssh
  export OMPI_MCA_orte_keep_fqdn_hostnames=true PRTE_MCA_prte_keep_fqdn_hostnames=true
  # On the host's network Open MPI 4 would take a worker with the launcher's address for the launcher itself.
  export OMPI_MCA_if_base_do_not_resolve=1
  # Its default way to pack host names overflows on a long one.
  export OMPI_MCA_regx=naive
  unset OMPI_MCA_orte_default_hostfile
}
