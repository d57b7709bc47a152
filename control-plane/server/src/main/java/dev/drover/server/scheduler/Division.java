package dev.drover.server.scheduler;

import dev.drover.server.dispatch.PlacementRequest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/** Divides a job's tasks among hosts, filling each in turn, so that it takes as few as it may. */
final class Division {
    /** A place, and how many tasks it has room for or is given. */
    record Part<T>(T where, int tasks) {}

    private Division() {}

    static <T> List<Part<T>> of(PlacementRequest shape, Stream<Part<T>> bestFirst) {
        return of(bestFirst, shape.taskCount(), shape.nodes(), shape.mostNodes());
    }

    /** Empty if they do not fit. It looks no further than it must. */
    static <T> List<Part<T>> of(Stream<Part<T>> bestFirst, int tasks, int leastHosts, int mostHosts) {
        Iterator<Part<T>> rest = bestFirst.filter(room -> room.tasks() > 0).iterator();
        List<Part<T>> chosen = takeEnough(rest, tasks, leastHosts);
        if (chosen.size() > mostHosts) {
            rest.forEachRemaining(chosen::add);
            chosen.sort(Comparator.comparingInt(room -> -room.tasks()));
            chosen = takeEnough(chosen.iterator(), tasks, leastHosts);
        }
        if (chosen.size() > mostHosts || leastHosts > tasks) {
            return List.of();
        }
        List<Part<T>> parts = new ArrayList<>();
        int left = tasks;
        for (Part<T> room : chosen) {
            int given = Math.min(room.tasks(), left - (chosen.size() - parts.size() - 1));
            parts.add(new Part<>(room.where(), given));
            left -= given;
        }
        return parts;
    }

    private static <T> List<Part<T>> takeEnough(Iterator<Part<T>> rooms, int tasks, int leastHosts) {
        List<Part<T>> taken = new ArrayList<>();
        for (long room = 0;
                room < tasks || taken.size() < leastHosts;
                room += taken.get(taken.size() - 1).tasks()) {
            if (!rooms.hasNext()) {
                return new ArrayList<>();
            }
            taken.add(rooms.next());
        }
        return taken;
    }
}
