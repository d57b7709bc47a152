package dev.drover.it.rig;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;

/** A shell on a real terminal, by a tmux of the site's own, with {@code drover} on its path. */
public final class Pane implements AutoCloseable {
    private final Site site;

    public Pane(Site site, String shell) {
        this.site = site;
        tmux(
                "-f",
                "/dev/null",
                "new-session",
                "-d",
                "-x",
                "100",
                "-y",
                "24",
                "env",
                "PS1=ready> ",
                "PATH=" + System.getProperty("drover.distribution") + "/bin:" + site.environment.get("PATH"),
                "sh",
                "-c",
                "exec " + shell);
        await("ready>");
    }

    /** By tmux's names, such as Enter, Tab or C-c. Any other word is typed as it is. */
    public Pane keys(String... keys) {
        tmux(Stream.concat(Stream.of("send-keys"), Stream.of(keys)).toArray(String[]::new));
        return this;
    }

    /** Starts a command on an empty screen. */
    public Pane run(String command) {
        keys("C-u", "printf '\\033[H\\033[2J'", "Enter");
        eventually().untilAsserted(() -> assertThat(screen().strip()).isEqualTo("ready>"));
        return keys(command, "Enter");
    }

    public Pane await(String... texts) {
        eventually().untilAsserted(() -> assertThat(screen()).contains(texts));
        return this;
    }

    public String screen() {
        return tmux("capture-pane", "-p");
    }

    public boolean hasColour() {
        return tmux("capture-pane", "-p", "-e").contains("\033[3");
    }

    public void resize(int columns, int rows) {
        tmux("resize-window", "-x", Integer.toString(columns), "-y", Integer.toString(rows));
    }

    /** One of tmux's facts, such as {@code cursor_flag}. */
    public String fact(String name) {
        return tmux("display-message", "-p", "#{" + name + "}").strip();
    }

    public String settings() {
        return site.run(List.of("stty", "-g", "-F", fact("pane_tty"))).ok();
    }

    private String tmux(String... arguments) {
        return site.run(Stream.concat(
                                Stream.of(
                                        "tmux",
                                        "-u",
                                        "-S",
                                        site.scratch.resolve("tmux").toString()),
                                Stream.of(arguments))
                        .toList())
                .ok();
    }

    @Override
    public void close() {
        tmux("kill-server");
    }
}
