#include "channel.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

enum { HEAD_BYTES = 5, LONGEST_MESSAGE = 1 << 30, RECORD_BYTES = 16 << 10, READS_A_TURN = 64 };

static unsigned give_key(SSL *tls, const char *identity, unsigned char *key, unsigned room) {
    (void)identity;
    const struct channel *channel = SSL_get_app_data(tls);
    size_t length = strlen(channel->key);
    if (length > room) return 0;
    memcpy(key, channel->key, length);
    return length;
}

static unsigned offer_key(SSL *tls, const char *hint, char *identity, unsigned longest, unsigned char *key, unsigned room) {
    snprintf(identity, longest, "drover");
    return give_key(tls, hint, key, room);
}

/* It has no certificate and trusts none, so only the key can complete a handshake. */
static SSL_CTX *context(void) {
    static SSL_CTX *made;
    if (made) return made;
    OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL);
    made = SSL_CTX_new(TLS_method());
    if (!made || !SSL_CTX_set_min_proto_version(made, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(made, "TLS_AES_128_GCM_SHA256")) {
        die("This host's OpenSSL has no TLS 1.3.");
    }
    SSL_CTX_set_num_tickets(made, 0);
    SSL_CTX_set_mode(made, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_psk_client_callback(made, offer_key);
    SSL_CTX_set_psk_server_callback(made, give_key);
    return made;
}

static void set_option(int fd, int level, int name, int value) {
    setsockopt(fd, level, name, &value, sizeof value);
}

static struct channel *open_channel(int fd, const char *key, receiver *receive, void *owner) {
    struct channel *channel = zeroed(1, sizeof *channel);
    *channel = (struct channel){SSL_new(context()), fd, text("%s", key), .receive = receive, .owner = owner};
    if (!channel->tls) die("out of memory");
    /* A machine that has vanished is given up after five minutes. */
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, 60);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, 20);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, 12);
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    SSL_set_fd(channel->tls, fd);
    SSL_set_app_data(channel->tls, channel);
    return channel;
}

/* A contact is "ADDRESS PORT KEY". A failure shows as a channel that closes before it is trusted. */
struct channel *dial(const char *contact, receiver *receive, void *owner) {
    char address[256], port[8], key[129] = "";
    struct addrinfo *found = NULL, numeric = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    bool known = sscanf(contact, "%255s %7s %128s", address, port, key) == 3 && !getaddrinfo(address, port, &numeric, &found);
    int fd = known ? socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;
    struct channel *channel = open_channel(fd, key, receive, owner);
    set_option(fd, IPPROTO_TCP, TCP_SYNCNT, 4);
    channel->closed = fd < 0 || (connect(fd, found->ai_addr, found->ai_addrlen) && errno != EINPROGRESS);
    channel->wants_to_write = true;
    SSL_set_verify(channel->tls, SSL_VERIFY_PEER, NULL);
    SSL_set_connect_state(channel->tls);
    if (found) freeaddrinfo(found);
    return channel;
}

struct channel *answer(int fd, const char *key, receiver *receive, void *owner) {
    struct channel *channel = open_channel(fd, key, receive, owner);
    SSL_set_accept_state(channel->tls);
    return channel;
}

bool is_trusted(const struct channel *channel) {
    return SSL_get_peer_finished(channel->tls, (char[1]){0}, 0) > 0;
}

void send_message(struct channel *channel, enum message type, const void *bytes, size_t length) {
    if (channel->closed) return;
    append(&channel->out, (unsigned char[]){type, length >> 24, length >> 16, length >> 8, length}, HEAD_BYTES);
    append(&channel->out, bytes, length);
}

/* Empties the buffer. */
void send_fields(struct channel *channel, enum message type, struct buffer *fields) {
    send_message(channel, type, fields->bytes, fields->length);
    discard(fields);
}

/* As the field "value". */
void send_number(struct channel *channel, enum message type, long long value) {
    struct buffer fields = {0};
    ADD_FIELD(&fields, "value=%lld", value);
    send_fields(channel, type, &fields);
}

/* Whether the call that gave this result may be repeated when the socket is ready. */
static bool may_repeat(struct channel *channel, int result) {
    int error = SSL_get_error(channel->tls, result);
    ERR_clear_error();
    channel->wants_to_write |= error == SSL_ERROR_WANT_WRITE;
    return error == SSL_ERROR_WANT_WRITE || error == SSL_ERROR_WANT_READ;
}

/* Hands on each whole message that has come, unless the receiver pauses the channel. That leaves its message for the next. */
void dispatch(struct channel *channel) {
    while (channel->in.length >= HEAD_BYTES && !channel->paused && !channel->closed) {
        const unsigned char *head = (unsigned char *)channel->in.bytes;
        size_t length = (size_t)head[1] << 24 | head[2] << 16 | head[3] << 8 | head[4];
        channel->closed = length > LONGEST_MESSAGE;
        if (channel->in.length < HEAD_BYTES + length) return;
        channel->receive(channel, head[0], &(struct buffer){.bytes = channel->in.bytes + HEAD_BYTES, .length = length});
        if (!channel->paused) consume(&channel->in, HEAD_BYTES + length);
    }
}

/* Sends what it can without waiting. */
void flush(struct channel *channel) {
    while (channel->out.length > 0 && !channel->closed && SSL_is_init_finished(channel->tls)) {
        int put = SSL_write(channel->tls, channel->out.bytes, least(channel->out.length, RECORD_BYTES));
        if (put > 0) {
            consume(&channel->out, put);
        } else if (may_repeat(channel, put)) {
            break;
        } else {
            discard(&channel->out); /* What the other end said before it left is still read. */
        }
    }
}

static void exchange(void *subject) {
    struct channel *channel = subject;
    channel->wants_to_write = false;
    flush(channel);
    for (int reads = 0; reads < READS_A_TURN && !channel->closed && !channel->paused; reads++) {
        int got = SSL_read(channel->tls, reserve(&channel->in, RECORD_BYTES), RECORD_BYTES);
        if (got <= 0) {
            channel->closed = !may_repeat(channel, got);
            break;
        }
        channel->in.length += got;
        dispatch(channel);
    }
    if (channel->in.length == 0) discard(&channel->in);
}

/* For the next turn. */
void attend(struct channel *channel) {
    bool writes = channel->wants_to_write || (channel->out.length > 0 && SSL_is_init_finished(channel->tls));
    if (!channel->closed) when_ready(channel->fd, POLLIN | (writes ? POLLOUT : 0), exchange, channel);
}

/* Waits for the other end to hang up. To close first, with input unread, would reset the connection and lose what was sent. */
void finish_sending(struct channel *channel) {
    while (!channel->closed) {
        attend(channel);
        await_turn(NEVER);
    }
}

/* It says nothing to the other end, since another process may have taken the connection over. */
void drop_channel(struct channel *channel) {
    SSL_free(channel->tls);
    shut(&channel->fd);
    discard(&channel->in);
    discard(&channel->out);
    free(channel->key);
    free(channel);
}
