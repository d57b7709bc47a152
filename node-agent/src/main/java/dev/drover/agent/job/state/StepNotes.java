package dev.drover.agent.job.state;

import dev.drover.protocol.HostList;
import dev.drover.protocol.Usage;
import dev.drover.protocol.api.job.Step;
import java.time.Instant;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads what a job's step server has noted. That runs as the job's owner, so a note that makes no sense is passed over. */
final class StepNotes {
    private static final Pattern START = Pattern.compile(
            "start (\\d{1,3}) (\\d{1,13}) (\\d{1,7}) (\\d{1,9}) ([\\d,-]{1,3000}) (.{0,64})", Pattern.DOTALL);
    private static final Pattern END = Pattern.compile("end (\\d{1,3}) (\\d{1,13}) (\\d{1,5}) (\\d{1,18}) (\\d{1,15})");
    private static final Pattern RANGE = Pattern.compile("(\\d{1,4})-(\\d{1,4})");
    private static final int MOST_HOST_CHARACTERS = 256 << 10;

    private StepNotes() {}

    static List<Step> read(List<String> notes, List<String> hosts) {
        Map<Integer, Step> steps = new TreeMap<>();
        Map<String, String> named = new HashMap<>();
        int characters = 0;
        for (String note : notes) {
            Matcher start = START.matcher(note);
            Matcher end = END.matcher(note);
            if (start.matches() && characters < MOST_HOST_CHARACTERS) {
                String list = named.computeIfAbsent(start.group(5), ranges -> names(ranges, hosts));
                characters += list.length();
                steps.putIfAbsent(
                        whole(start, 1),
                        new Step(
                                whole(start, 1),
                                start.group(6),
                                list,
                                whole(start, 3),
                                whole(start, 4),
                                time(start),
                                null,
                                null,
                                null,
                                null));
            } else if (end.matches()) {
                // As wait(2) gives it.
                int signal = whole(end, 3) & 0x7F;
                Usage used = new Usage(Long.parseLong(end.group(4)) / 1e6, Long.parseLong(end.group(5)) << 10);
                steps.computeIfPresent(
                        whole(end, 1),
                        (number, step) -> step.ended(
                                time(end),
                                signal == 0 ? whole(end, 3) >> 8 : 128 + signal,
                                signal == 0 ? null : signal,
                                used));
            }
        }
        return List.copyOf(steps.values());
    }

    private static String names(String ranges, List<String> hosts) {
        BitSet places = new BitSet();
        RANGE.matcher(ranges)
                .results()
                .filter(range -> whole(range, 1) <= whole(range, 2))
                .forEach(range -> places.set(whole(range, 1), whole(range, 2) + 1));
        return HostList.compress(
                places.get(0, hosts.size()).stream().mapToObj(hosts::get).toList());
    }

    private static int whole(MatchResult found, int group) {
        return Integer.parseInt(found.group(group));
    }

    private static Instant time(Matcher found) {
        return Instant.ofEpochMilli(Long.parseLong(found.group(2)));
    }
}
