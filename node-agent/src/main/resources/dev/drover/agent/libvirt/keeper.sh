# Keeps a private libvirtd running for as long as the file "wanted" exists. It runs in the daemon's directory, of
# which $1 is a short path. It is also the parent of every QEMU: a shell reaps any child while it waits for one.
set -eu

exec 9> keeper.lock
flock --wait 2 9 || exit 0

bind() { mount --no-mtab --no-canonicalize --bind "$@"; }

if [ "$(id -u)" = 0 ]; then
    # As root the daemon's paths are fixed, so they are covered, in a mount namespace that ends with its last process.
    agent=$(cd -P .. && pwd)
    mkdir -p /etc/libvirt
    bind etc/libvirt /etc/libvirt
    bind run /run
    for each in log cache; do bind $each /var/$each; done
    # Datastores are often mounted under /var/lib.
    if mkdir -p /var/lib/libvirt 2> /dev/null; then bind lib/libvirt /var/lib/libvirt; else bind lib /var/lib; fi
    # The disks may lie under what was just covered.
    if ! [ .. -ef "$agent" ]; then
        mkdir -p "$agent"
        mount --no-mtab --no-canonicalize --rbind .. "$agent"
    fi
    # The daemon looks up its built-in user before it reads that it should use another.
    getent passwd libvirt-qemu > /dev/null || {
        { cat /etc/passwd; echo libvirt-qemu:x:0:0::/:/bin/false; } > etc/passwd
        bind etc/passwd /etc/passwd
    }
    getent group libvirt-qemu > /dev/null || {
        { cat /etc/group; echo libvirt-qemu:x:0:; } > etc/group
        bind etc/group /etc/group
    }
    run=/run
else
    export HOME="$1" XDG_CONFIG_HOME="$1/etc" XDG_CACHE_HOME="$1/cache" XDG_RUNTIME_DIR="$1/run"
    run=$1/run
fi

# The daemon starts an idle QEMU to learn its abilities. If the daemon ends meanwhile, nothing else would end that one.
end_probes() {
    for probe in lib/libvirt/qemu/qmp-* etc/libvirt/qemu/lib/qmp-*; do
        if pid=$(cat "$probe/qmp.pid") && grep -qF "/${probe##*/}/" "/proc/$pid/cmdline"; then kill -KILL "$pid" || true; fi
        rm -rf "$probe"
    done 2> /dev/null
}

while [ -e wanted ]; do
    status=0
    libvirtd --pid-file "$run/libvirtd.pid" 9>&- || status=$?
    end_probes
    # An error exit would only repeat. The agent reports it, and tries again at its own pace.
    if [ $status -gt 0 ] && [ $status -lt 128 ]; then exit $status; fi
    if [ -e wanted ]; then sleep 0.1; fi
done
