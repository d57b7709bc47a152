package dev.drover.agent.vm;

import java.io.IOException;
import java.io.InputStream;

/** Where a host gets the bytes of an image that it does not have. */
public interface ImageSource {
    InputStream open(String sha256) throws IOException;
}
