package dev.drover.it.faults;

/** What an {@link Errand} wrote as it started or ended. All append to one file, so its order is the true one. */
public record Mark(boolean start, String name, String process, String host) {

    public static Mark parse(String line) {
        String[] words = line.split(" ", -1);
        return new Mark(words[0].equals("+"), words[1], words[2], words[3]);
    }
}
