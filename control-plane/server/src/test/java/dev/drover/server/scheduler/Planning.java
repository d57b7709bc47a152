package dev.drover.server.scheduler;

import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.entity.Mail;
import java.util.List;

/** Has a planner plan after each piece of news. */
public final class Planning {
    private Planning() {}

    public static List<Mail> hear(Planner planner, SchedulerCommand news, long nowMillis) {
        planner.note(news, nowMillis);
        return planner.plan(nowMillis);
    }

    public static List<Mail> begin(Planner planner, long nowMillis) {
        planner.begin();
        return planner.plan(nowMillis);
    }
}
