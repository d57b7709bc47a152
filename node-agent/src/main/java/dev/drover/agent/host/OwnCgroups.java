package dev.drover.agent.host;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The directories of the cgroups that this process is in.
 *
 * @param unified in the v2 tree, if that is mounted
 * @param byController in each v1 tree
 */
record OwnCgroups(@Nullable Path unified, Map<String, Path> byController) {
    private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");

    /** From {@code /proc/self/cgroup} and {@code /proc/self/mountinfo}. */
    static OwnCgroups parse(String memberships, String mounts) {
        Path unified = null;
        Map<String, Path> byController = new HashMap<>();
        for (String line : memberships.lines().toList()) {
            String[] parts = line.split(":", 3);
            for (String controller : parts[1].split(",", -1)) {
                Path directory = locate(controller, parts[2], mounts);
                if (controller.isEmpty()) {
                    unified = directory;
                } else if (directory != null) {
                    byController.put(controller, directory);
                }
            }
        }
        return new OwnCgroups(unified, byController);
    }

    /** A container may be shown only a part of a tree, so a mount's own root counts. */
    private static @Nullable Path locate(String controller, String cgroup, String mounts) {
        for (String line : mounts.lines().toList()) {
            List<String> fields = List.of(line.split(" ", -1));
            String type = fields.get(fields.indexOf("-") + 1);
            boolean wanted = controller.isEmpty()
                    ? type.equals("cgroup2")
                    : type.equals("cgroup")
                            && List.of(fields.get(fields.size() - 1).split(",", -1))
                                    .contains(controller);
            if (wanted && Path.of(cgroup).startsWith(unescape(fields.get(3)))) {
                return unescape(fields.get(4)).resolve(unescape(fields.get(3)).relativize(Path.of(cgroup)));
            }
        }
        return null;
    }

    static Path unescape(String path) {
        return Path.of(ESCAPE.matcher(path)
                .replaceAll(
                        octal -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(octal.group(1), 8)))));
    }
}
