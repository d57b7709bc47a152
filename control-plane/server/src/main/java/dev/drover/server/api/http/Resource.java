package dev.drover.server.api.http;

import java.util.List;

/** One kind of thing in the API. Requests are matched against its routes, and the OpenAPI document is written from them. */
public interface Resource {
    List<Route> routes();
}
