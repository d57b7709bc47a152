/* Messages over TLS between the parts of one job. Each end proves that it has the key of the host that is dialled. */
#pragma once

#include "buffer.h"
#include "loop.h"

enum message {
    /* From srun to the job's first host, and its answers. */
    RESERVE, REFUSED, WAITING, GRANTED, STEP_ENDED, NOTED,
    /* About an allocation: from whoever uses it, and from the program that keeps its job running. */
    USING, KEEPING, RELEASE,
    /* From srun to each of a step's hosts. */
    LAUNCH, INPUT, SIGNAL, WINDOW,
    /* From those hosts. */
    OUTPUT, ERRORS, WANTS_INPUT, TASK_ENDED, ABORT, HOST_DONE,
    /* Each host's part of an exchange between MPI ranks, and then all the parts. */
    PMI_BARRIER, PMIX_FENCE,
};

struct channel;
/* The message lasts only for the call. */
typedef void receiver(struct channel *from, enum message type, const struct buffer *message);

struct channel {
    struct ssl_st *tls;
    int fd;
    char *key;
    struct buffer in, out;
    bool wants_to_write, closed, paused;
    receiver *receive;
    void *owner;
};

struct channel *dial(const char *contact, receiver *receive, void *owner);
struct channel *answer(int fd, const char *key, receiver *receive, void *owner);
bool is_trusted(const struct channel *channel);
void send_message(struct channel *channel, enum message type, const void *bytes, size_t length);
void send_fields(struct channel *channel, enum message type, struct buffer *fields);
void send_number(struct channel *channel, enum message type, long long value);
void attend(struct channel *channel);
void flush(struct channel *channel);
void dispatch(struct channel *channel);
void finish_sending(struct channel *channel);
void drop_channel(struct channel *channel);
