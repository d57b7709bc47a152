package dev.drover.server.doctor;

import dev.drover.protocol.Finding;
import dev.drover.protocol.api.storage.ImageView;
import dev.drover.server.image.ImageStore;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Judges whether each image would survive the loss of a server. */
public final class ImageChecks {
    private static final int MOST_NAMED = 20;

    private ImageChecks() {}

    public static List<Finding> of(ImageStore.Census census) {
        Finding.Check check = new Finding.Check("cluster", "images");
        List<String> missing = withCopies(census, 0);
        List<String> single = withCopies(census, 1);
        List<Finding> findings = new ArrayList<>();
        if (!missing.isEmpty()) {
            findings.add(
                    check.fault(
                            "No server that is up has the bytes of " + named(missing) + ".",
                            "Start the server that had them, or run drover image add with the same name and file. Or else delete the image."));
        }
        if (census.several() && census.servers() == 1) {
            findings.add(check.warning(
                    "Only one of this cluster's servers is up, so no image can be added and no disk saved.",
                    "Start another. If the others are gone for good, start this one once with --only-server."));
        } else if (census.several() && !single.isEmpty()) {
            findings.add(
                    check.warning(
                            "Only one server has the bytes of " + named(single) + ".",
                            "The servers copy them unaided. If this lasts, make room in their data directories, and read their logs."));
        }
        return findings.isEmpty()
                ? List.of(check.ok(
                        census.several()
                                ? "Each image is on at least two servers."
                                : "The server has the bytes of each image."))
                : findings;
    }

    private static List<String> withCopies(ImageStore.Census census, Integer copies) {
        return census.images().stream()
                .filter(image -> copies.equals(image.copies()))
                .map(ImageView::name)
                .toList();
    }

    private static String named(List<String> names) {
        return names.stream().limit(MOST_NAMED).map(name -> "'" + name + "'").collect(Collectors.joining(", "))
                + (names.size() > MOST_NAMED ? " and " + (names.size() - MOST_NAMED) + " more" : "");
    }
}
