package dev.drover.server.cluster;

import dev.drover.persistence.ClusterRecord;
import dev.drover.server.auth.Identity;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import org.apache.pekko.remote.artery.tcp.SSLEngineProvider;
import scala.Option;

/**
 * Admits to Pekko's port only those who hold the cluster's key, which is kept in the database. Jobs run on the same
 * machines as servers, so loopback is no protection.
 */
final class MutualTls implements SSLEngineProvider {
    private final SSLContext context;

    MutualTls(ClusterRecord.Credential credential) {
        context = Identity.of(credential).context();
    }

    @Override
    public SSLEngine createServerSSLEngine(String host, int port) {
        SSLEngine engine = engine(host, port, false);
        engine.setNeedClientAuth(true);
        return engine;
    }

    @Override
    public SSLEngine createClientSSLEngine(String host, int port) {
        return engine(host, port, true);
    }

    private SSLEngine engine(String host, int port, boolean client) {
        SSLEngine engine = context.createSSLEngine(host, port);
        engine.setUseClientMode(client);
        engine.setEnabledProtocols(new String[] {"TLSv1.3"});
        return engine;
    }

    @Override
    public Option<Throwable> verifyClientSession(String host, SSLSession session) {
        return Option.empty();
    }

    @Override
    public Option<Throwable> verifyServerSession(String host, SSLSession session) {
        return Option.empty();
    }
}
