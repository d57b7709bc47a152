package dev.drover.server.api.http;

/** The query parameters, as the routes check them and the OpenAPI document describes them. */
public enum Parameter {
    LIMIT(
            "limit",
            "integer",
            "The most items in a page: 500 by default, 10000 at most. A page of large items may hold fewer."),
    CURSOR("cursor", "string", "The `next` of the page before."),
    ORDER("order", "string", "`oldest` first, which is the default, or `newest`. Give the same with each cursor."),
    SHARED(
            "shared",
            "boolean",
            "Whether every user may boot it. By default an operator's image is shared, and a user's is not."),
    FILE("file", "boolean", "It is no disk, but a file for a context CD or for firmware, and is kept as it is."),
    TEMPORARY("temporary", "boolean", "It is deleted with the last VM that uses it, or after a day if none does."),
    DELETE("delete", "boolean", "The disk's data may be deleted. Without this, only a volume is detached."),
    ORDINARY(
            "ordinary",
            "boolean",
            "False for a system account or one that has expired, which gets a token only if an admin has added it."),
    STATE("state", "string", "States, separated by commas."),
    NAME("name", "string", "A name, matched exactly."),
    NAME_CONTAINS("nameContains", "string", "A part of a name, in upper or lower case."),
    HOST("host", "string", "Only what is, or last was, on this host. An array's members are then listed in its place."),
    ARRAY("array", "string", "List this array's members that have been placed so far."),
    UNPLACED("unplaced", "boolean", "With `array`, its other members too. Filters then leave pages short."),
    OWNER("owner", "string", "Only this user's."),
    QUEUE("queue", "string", "Only those in this queue."),
    ACCOUNT("account", "string", "Only what is charged to this account, or to one below it."),
    SINCE("since", "string", "Leave out what had finished by this time, such as 2030-01-31T00:00:00Z."),
    UNTIL("until", "string", "Leave out what was submitted at this time or later."),
    FAILED("failed", "boolean", "Run again a job that has failed, or up to 10,000 failed members of an array."),
    FINISHED_WITHIN("finishedWithinSeconds", "integer", "Leave out what finished longer ago than this."),
    BRIEF("brief", "boolean", "Leave each spec's program, environment and paths out."),
    STEPS("steps", "boolean", "Add the steps of your own jobs."),
    TIMEOUT(
            "timeoutSeconds",
            "integer",
            "Answer with the object as it is after this long: 30 by default, 300 at most."),
    FOLLOW(
            "follow",
            "boolean",
            "Go on sending as there is more. The default is false for a log and true for the feed."),
    STDERR("stderr", "boolean", "The job's stderr, where its spec parts that from stdout."),
    OFFSET(
            "offset",
            "integer",
            "Start at this byte; a negative one counts from the end. The header Drover-Offset says where that was."),
    JOB_HOST("host", "string", "Which of the job's hosts: the first by default."),
    STDOUT_OFFSET("stdoutOffset", "integer", "How many bytes of stdout the client has. The session forgets them."),
    STDERR_OFFSET("stderrOffset", "integer", "The same for stderr."),
    OPERATION("operation", "integer", "Wait instead until the operation of this number is over."),
    BY(
            "by",
            "string",
            "What to tell the rows apart by: some of user, account, queue, kind, day and month, separated by commas. The default is user."),
    FROM("from", "string", "The first day, in UTC, such as 2030-01-31."),
    TO("to", "string", "The last day."),
    USER("user", "string", "Only this user's."),
    SHA256("sha256", "string", "Refuse the upload unless it has this checksum."),
    AFTER("after", "integer", "Start after this position, as Last-Event-ID does. The default is the present.");

    private final String wireName;
    private final String type;
    private final String description;

    Parameter(String wireName, String type, String description) {
        this.wireName = wireName;
        this.type = type;
        this.description = description;
    }

    String wireName() {
        return wireName;
    }

    String type() {
        return type;
    }

    String description() {
        return description;
    }
}
