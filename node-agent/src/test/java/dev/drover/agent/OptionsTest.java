package dev.drover.agent;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.RefusedException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class OptionsTest {

    @ParameterizedTest
    @CsvSource({
        "--server, localhost:7420, not an HTTP URL",
        "--name, a/b, not allowed",
        "--cpus, -1, negative",
        "--socket, agent.sock, not the absolute path",
        "--ca-file, /no/such/file, No certificate",
        "--memory, 512, no unit",
        "--gpus, -1, out of range",
        "--max-processes, 0, out of range",
        "--keep-logs, 7, no unit",
        "--console-devices, tty1, not absolute",
        "--prologue, /no/such/program, --prologue /no/such/program is not a file",
        "--epilogue, /etc/passwd, --epilogue /etc/passwd is not executable",
        "--hook-timeout, 0s, out of range",
        "--hook-timeout, soon, not a duration",
        "--datastore, /mnt, not NAME=PATH",
        "--datastore, local=/mnt, cannot be named local",
        "--datastore, nfs=mnt, not absolute",
        "--datastore, 'nfs=/mnt,fast', unknown option",
        "--cpu-overcommit, NaN, out of range",
        "--vm-starts, 0, out of range",
        "--migration-ports, 9-8, out of range",
        "--migration-address, 0.0.0.0, not an address",
        "--watchdog, /etc/passwd, --watchdog /etc/passwd is not a device",
        "--tmp-dir, /no/such/place, not a directory"
    })
    void aBadFlagIsRefusedWithItsCause(String flag, String value, String cause) {
        Options options = new Options();
        new CommandLine(options)
                .setOverwrittenOptionsAllowed(true)
                .parseArgs("--data-dir=d", "--server=http://127.0.0.1:1", "--name=n1", flag + "=" + value);

        assertThatThrownBy(options::check).isInstanceOf(RefusedException.class).hasMessageContaining(cause);
    }
}
