package dev.drover.server.scheduler;

import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.Room;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.Shape;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Chooses the sleeping hosts that waiting work needs, and no more: those that are already waking are filled first. */
final class Wakings {
    private static final int MOST_SHAPES = 100;

    private Wakings() {}

    /** The backlog holds only what fits on no host that is awake. */
    static List<Mail> wanted(Backlog backlog, List<Room> sleepers, Refusals refusals) {
        List<Room> rooms = new ArrayList<>(sleepers);
        rooms.sort(Comparator.comparing((Room room) -> room.door() != Room.Door.WAKING)
                .thenComparing(Room::host));
        Map<String, Mail> mail = new LinkedHashMap<>();
        for (Demand head : backlog.oldestHeads(rooms.isEmpty() ? 0 : MOST_SHAPES)) {
            Shape shape = head.shape();
            int left = backlog.size(shape);
            for (int i = 0; i < rooms.size() && left > 0; i++) {
                Room room = rooms.get(i);
                for (; left > 0 && room.hasRoomFor(shape) && refusals.mayAsk(room, shape); left--) {
                    room = room.with(shape);
                    if (room.door() == Room.Door.ASLEEP) {
                        mail.computeIfAbsent(
                                room.host(),
                                host -> new Mail(
                                        Address.host(host),
                                        new LedgerCommand.Rouse(
                                                "for " + head.ticket().workload())));
                    }
                }
                rooms.set(i, room);
            }
        }
        return List.copyOf(mail.values());
    }
}
