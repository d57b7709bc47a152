package dev.drover.agent.link;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Trust;
import dev.drover.protocol.agent.JoinToken;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;
import javax.net.ssl.X509TrustManager;

/** The authorities that this host trusts. After a rotation of the cluster's keys, the new one takes the old one's place. */
public final class PinnedAuthorities implements X509TrustManager {
    private static final String CLUSTERS_OWN = "CN=Drover authority";

    private final Path state;
    private Enrolment enrolment;
    private volatile X509TrustManager manager;

    PinnedAuthorities(Enrolment enrolment, Path state) {
        this.enrolment = enrolment;
        this.state = state;
        manager = Trust.manager(pem(), "the join token");
    }

    public synchronized String pem() {
        return requireNonNull(enrolment.authority());
    }

    /** A site's own authorities stay as they are. */
    synchronized void follow(String presentBase64) throws IOException {
        Set<String> before = new HashSet<>();
        Set<String> after = new TreeSet<>();
        for (X509Certificate pinned : manager.getAcceptedIssuers()) {
            before.add(base64(pinned));
            after.add(
                    pinned.getSubjectX500Principal().getName().startsWith(CLUSTERS_OWN)
                            ? presentBase64
                            : base64(pinned));
        }
        if (!after.equals(before)) {
            enrolment = enrolment.trusting(JoinToken.pem(after));
            manager = Trust.manager(pem(), "the server's welcome");
            enrolment.write(state);
        }
    }

    private static String base64(X509Certificate certificate) throws IOException {
        try {
            return Base64.getEncoder().encodeToString(certificate.getEncoded());
        } catch (CertificateException e) {
            throw new IOException(e);
        }
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
        manager.checkClientTrusted(chain, type);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
        manager.checkServerTrusted(chain, type);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return manager.getAcceptedIssuers();
    }
}
