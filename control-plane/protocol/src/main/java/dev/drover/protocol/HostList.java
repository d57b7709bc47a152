package dev.drover.protocol;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Slurm's short form of a list of hosts, such as {@code a,n[01-03,7]}. */
public final class HostList {
    public static final int MOST_HOSTS = 100_000;

    private static final Pattern GROUP = Pattern.compile("([^,\\[\\]\\s]*+)(?:\\[([\\d,-]++)])?");
    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");

    /** By name, with n2 before n10. */
    public static final Comparator<String> ORDER = Comparator.comparing(HostList::stem)
            .thenComparingInt(String::length)
            .thenComparing(Comparator.naturalOrder());

    private HostList() {}

    /** Without the number that it ends in. */
    private static String stem(String name) {
        int end = name.length();
        while (end > 0 && name.length() - end < 9 && name.charAt(end - 1) >= '0' && name.charAt(end - 1) <= '9') {
            end--;
        }
        return name.substring(0, end);
    }

    /** Keeps the order. */
    public static String compress(List<String> hosts) {
        StringJoiner groups = new StringJoiner(",");
        for (int first = 0, end = 1; first < hosts.size(); first = end++) {
            String stem = stem(hosts.get(first));
            while (end < hosts.size()
                    && !stem.equals(hosts.get(first))
                    && !stem.equals(hosts.get(end))
                    && stem.equals(stem(hosts.get(end)))) {
                end++;
            }
            groups.add(
                    end - first == 1
                            ? hosts.get(first)
                            : stem
                                    + ranges(hosts.subList(first, end).stream()
                                            .map(host -> host.substring(stem.length()))
                                            .toList()));
        }
        return groups.toString();
    }

    private static String ranges(List<String> numbers) {
        StringJoiner ranges = new StringJoiner(",", "[", "]");
        for (int first = 0, end = 1; first < numbers.size(); first = end++) {
            String start = numbers.get(first);
            while (end < numbers.size()
                    && numbers.get(end).equals(padded(Integer.parseInt(start) + end - first, start.length()))) {
                end++;
            }
            ranges.add(end - first == 1 ? start : start + "-" + numbers.get(end - 1));
        }
        return ranges.toString();
    }

    private static String padded(int number, int width) {
        String digits = Integer.toString(number);
        return "0".repeat(Math.max(0, width - digits.length())) + digits;
    }

    public static List<String> expand(String list) {
        List<String> hosts = new ArrayList<>();
        List<String> begun = List.of("");
        Matcher group = GROUP.matcher(list);
        for (int at = 0; at <= list.length(); ) {
            if (at == list.length() || list.charAt(at) == ',' || Character.isWhitespace(list.charAt(at))) {
                begun.stream().filter(host -> !host.isEmpty()).forEach(hosts::add);
                begun = List.of("");
                at++;
                continue;
            }
            require(group.region(at, list.length()).lookingAt() && group.end() > at, list);
            String stem = group.group(1);
            List<String> numbers = group.group(2) == null ? List.of("") : numbers(group.group(2), list);
            require(
                    hosts.size() + (long) begun.size() * numbers.size() <= MOST_HOSTS
                            && begun.get(0).length() + stem.length() < 256,
                    list);
            begun = begun.stream()
                    .flatMap(start -> numbers.stream().map(number -> start + stem + number))
                    .toList();
            at = group.end();
        }
        return hosts;
    }

    private static List<String> numbers(String ranges, String list) {
        List<String> numbers = new ArrayList<>();
        for (String text : ranges.split(",", -1)) {
            Matcher range = RANGE.matcher(text);
            require(range.matches(), list);
            int first = Integer.parseInt(range.group(1));
            int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
            require(first <= last && numbers.size() + last - first < MOST_HOSTS, list);
            IntStream.rangeClosed(first, last)
                    .forEach(number -> numbers.add(padded(number, range.group(1).length())));
        }
        return numbers;
    }

    private static void require(boolean holds, String list) {
        if (!holds) {
            throw Refusal.invalid(
                            "The list of hosts '" + list.substring(0, Math.min(60, list.length()))
                                    + "' cannot be read.",
                            "Write it like n1,n[04-07], with at most " + MOST_HOSTS + " hosts.")
                    .exception();
        }
    }
}
